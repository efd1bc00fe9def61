package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.streams.StreamSource;
import dev.millrace.vision.ImageFolder;
import dev.millrace.vision.ImagePipeline;
import dev.millrace.vision.Images;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Large rows, many threads and a trainer that stalls, in a heap of 256 MB. */
class SmallHeapTest {
    private static final int MEGABYTE = 1_000_000;
    private static final int ROWS = 400;

    @TempDir
    Path folder;

    static final class Recording {
        final float[] samples = new float[MEGABYTE / Float.BYTES];
    }

    public static void main(String[] args) throws IOException {
        LoaderBuilder<?> loader = switch (args[0]) {
            case "objects" ->
                DataLoader.from(StreamSource.of(() ->
                                Stream.generate(Recording::new).limit(ROWS).iterator()))
                        .batchSize(8);
            case "wide" -> DataLoader.from(FileSource.of(args[1]).build());
            case "records" ->
                DataLoader.from(KafkaSource.topic(args[1], args[2]).untilEnd().bytes())
                        .map(byte[]::clone)
                        .batchSize(8);
            default -> {
                var photos = ImageFolder.of(Path.of(args[1]));
                var pipeline = ImagePipeline.of(Images.randomResizedCrop(224), Images.toTensor());
                yield DataLoader.from(photos).augment(1, pipeline).batchSize(64);
            }
        };
        try (Run run = loader.shuffle(1).parallelism(16).build().open()) {
            Iterator<Batch> batches = run.iterator();
            long rows = batches.next().size();
            // Until every stage is full.
            AtomicReference<Object> busy = new AtomicReference<>();
            await().atMost(Duration.ofSeconds(60))
                    .pollInterval(Duration.ofMillis(700))
                    .until(() ->
                            run.stats().busy().equals(busy.getAndSet(run.stats().busy())));
            while (batches.hasNext()) {
                rows += batches.next().size();
            }
            System.out.print(rows);
        }
    }

    private static void expectRows(int rows, Object... args) throws Exception {
        Launcher.Result result = Launcher.run(Launcher.java(Stream.concat(
                        Stream.of(
                                "-Xmx256m",
                                "-XX:+ExitOnOutOfMemoryError",
                                "-XX:ActiveProcessorCount=16",
                                SmallHeapTest.class.getName()),
                        Stream.of(args))
                .toArray()));
        assertThat(result.out()).as(result.err()).isEqualTo("" + rows);
    }

    @Test
    void usersObjects() throws Exception {
        expectRows(ROWS, "objects");
    }

    @Test
    void wideJson() throws Exception {
        String row = IntStream.range(0, 5000)
                .mapToObj(key -> "\"c" + key + "\":1")
                .collect(Collectors.joining(",", "{", "}"));
        expectRows(4000, "wide", Files.write(folder.resolve("wide.jsonl"), Collections.nCopies(4000, row)));
    }

    @Test
    void largeRecords() throws Exception {
        String topic = Topics.create(8, 0);
        BROKER.produce(topic, Collections.nCopies(ROWS, new byte[MEGABYTE]));
        expectRows(ROWS, "records", BROKER.bootstrap(), topic);
    }

    @Test
    void images() throws Exception {
        Path first = Files.createDirectory(folder.resolve("cats")).resolve("0.jpg");
        ImageIO.write(new BufferedImage(500, 375, BufferedImage.TYPE_3BYTE_BGR), "jpg", first.toFile());
        // As large as a camera's, so that one batch of files alone would fill the heap.
        Files.write(first, new byte[4 * MEGABYTE], StandardOpenOption.APPEND);
        for (int copy = 1; copy < 1024; copy++) {
            Files.createLink(first.resolveSibling(copy + ".jpg"), first);
        }
        expectRows(1024, "images", folder);
    }
}
