package dev.millrace.acceptance;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.s3.S3;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** The one S3 server of the acceptance tests, a SeaweedFS on the loopback address. A test that needs it is skipped where it is not installed. */
final class S3Server {
    private static final String KEY = "millrace";
    private static final AtomicInteger NUMBERS = new AtomicInteger();
    private static String endpoint;

    private S3Server() {}

    /** Stands between a client and the server. */
    interface Wire {
        HttpExecuteResponse pass(HttpExecuteRequest request, SdkHttpClient onward) throws IOException;
    }

    static final Wire SOUND =
            (request, onward) -> onward.prepareRequest(request).call();

    /** Loses some requests, some answers, and the ends of others. */
    static Wire losing(double share, long seed) {
        Random random = new Random(seed);
        return (request, onward) -> {
            double draw = random.nextDouble() / share;
            if (draw < 0.3) {
                throw new IOException("The request was lost");
            }
            if (draw < 0.5) {
                return HttpExecuteResponse.builder()
                        .response(software.amazon.awssdk.http.SdkHttpResponse.builder()
                                .statusCode(500)
                                .build())
                        .build();
            }
            HttpExecuteResponse answer = SOUND.pass(request, onward);
            if (draw < 1 && answer.responseBody().isPresent()) {
                answer.responseBody().get().close();
            }
            if (draw < 0.8) {
                throw new IOException("The answer was lost");
            }
            return answer;
        };
    }

    static synchronized String endpoint() {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "weed"))),
                "SeaweedFS's weed is not on the PATH; .ci/run installs it");
        if (endpoint == null) {
            try {
                endpoint = start();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return endpoint;
    }

    private static String start() throws IOException {
        Path data = Files.createTempDirectory("millrace-s3");
        Path keys = Files.writeString(
                data.resolve("keys.json"),
                "{\"identities\":[{\"name\":\"test\",\"credentials\":[{\"accessKey\":\"%s\",\"secretKey\":\"%s\"}],\"actions\":[\"Admin\",\"Read\",\"Write\",\"List\"]}]}"
                        .formatted(KEY, KEY));
        List<String> command = new ArrayList<>(List.of(
                "weed",
                "server",
                "-s3",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-s3.port.iceberg=0",
                "-volume.max=100",
                "-master.volumeSizeLimitMB=1024",
                "-dir=" + data,
                "-s3.config=" + keys));
        List<ServerSocket> free = new ArrayList<>();
        for (String option : List.of(
                "s3.port",
                "s3.port.grpc",
                "master.port",
                "master.port.grpc",
                "volume.port",
                "volume.port.grpc",
                "filer.port",
                "filer.port.grpc")) {
            free.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            command.add("-" + option + "=" + free.get(free.size() - 1).getLocalPort());
        }
        for (ServerSocket socket : free) {
            socket.close();
        }
        Process server = new ProcessBuilder(command)
                .directory(data.toFile())
                .redirectErrorStream(true)
                .redirectOutput(data.resolve("log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.destroyForcibly().onExit().join();
            try {
                org.apache.kafka.common.utils.Utils.delete(data.toFile());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }));
        String address = "http://127.0.0.1:" + free.get(0).getLocalPort();
        S3Client client = client(address, SOUND);
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(SdkException.class)
                .until(() -> client.createBucket(bucket -> bucket.bucket("tests")) != null);
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(SdkException.class)
                .until(() ->
                        client.putObject(put -> put.bucket("tests").key("ready"), RequestBody.fromBytes(new byte[4096]))
                                != null);
        return address;
    }

    static S3Client client(String address, Wire wire) {
        SdkHttpClient real = UrlConnectionHttpClient.create();
        return S3Client.builder()
                .endpointOverride(URI.create(address))
                .region(Region.US_EAST_1)
                .forcePathStyle(true)
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY, KEY)))
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .overrideConfiguration(how -> how.retryStrategy(retries -> retries.maxAttempts(8)
                        .backoffStrategy(software.amazon.awssdk.retries.api.BackoffStrategy.retryImmediately())))
                .httpClient(new SdkHttpClient() {
                    @Override
                    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
                        return new ExecutableHttpRequest() {
                            @Override
                            public HttpExecuteResponse call() throws IOException {
                                return wire.pass(request, real);
                            }

                            @Override
                            public void abort() {}
                        };
                    }

                    @Override
                    public void close() {
                        real.close();
                    }
                })
                .build();
    }

    static S3 over(Wire wire) {
        return S3.with(client(endpoint(), wire));
    }

    /** Returns an address below which there is nothing yet. */
    static String prefix() {
        return "s3://tests/p" + NUMBERS.incrementAndGet();
    }

    static void put(String prefix, String name, byte[] content) throws IOException {
        over(SOUND).checkpoints(prefix).write(name, new ByteArrayInputStream(content), content.length);
    }

    /** Gives a command the SDK's usual settings. */
    static ProcessBuilder withSettings(ProcessBuilder command) {
        command.environment()
                .putAll(Map.of(
                        "AWS_ENDPOINT_URL",
                        endpoint(),
                        "AWS_REGION",
                        "us-east-1",
                        "AWS_ACCESS_KEY_ID",
                        KEY,
                        "AWS_SECRET_ACCESS_KEY",
                        KEY,
                        "AWS_EC2_METADATA_DISABLED",
                        "true"));
        return command;
    }
}
