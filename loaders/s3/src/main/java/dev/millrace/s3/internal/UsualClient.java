package dev.millrace.s3.internal;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.services.s3.S3Client;

/** The process's one client with the SDK's usual settings. It is built late, since finding those may ask the machine's metadata service. */
public final class UsualClient {
    private static final int ATTEMPTS = 10;
    private static @Nullable S3Client client;

    private UsualClient() {}

    public static synchronized S3Client get() {
        if (client == null) {
            client = S3Client.builder()
                    .httpClientBuilder(UrlConnectionHttpClient.builder())
                    // Other servers than Amazon's seldom have a host name for each bucket, and some refuse trailing
                    // checksums.
                    .forcePathStyle(Stream.of("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
                            .map(System::getenv)
                            .anyMatch(Objects::nonNull))
                    .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                    .overrideConfiguration(how -> how.retryStrategy(retries -> retries.maxAttempts(
                            SdkSystemSetting.AWS_MAX_ATTEMPTS.getIntegerValue().orElse(ATTEMPTS))))
                    .build();
        }
        return client;
    }
}
