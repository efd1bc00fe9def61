package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Documents of numbered tokens, a step that packs them, and a trainer that counts what it was given, for a test to kill. */
final class Packing {
    static final int LENGTH = 4;

    private Packing() {}

    /** It refuses a document with a negative token. */
    static final class Step implements StatefulStep<long[], long[]> {
        private long[] held = {};

        @Override
        public void accept(long[] tokens, Emitter<long[]> out) {
            if (Arrays.stream(tokens).anyMatch(token -> token < 0)) {
                throw new IllegalArgumentException("negative");
            }
            held = LongStream.concat(Arrays.stream(held), Arrays.stream(tokens)).toArray();
            for (; held.length >= LENGTH; held = Arrays.copyOfRange(held, LENGTH, held.length)) {
                out.emit(Arrays.copyOf(held, LENGTH));
            }
        }

        @Override
        public void finish(Emitter<long[]> out) {
            accept(new long[(LENGTH - held.length) % LENGTH], out);
        }

        @Override
        public byte[] save() {
            ByteBuffer state = ByteBuffer.allocate(held.length * Long.BYTES);
            state.asLongBuffer().put(held);
            return state.array();
        }

        @Override
        public void restore(byte[] state) {
            held = new long[state.length / Long.BYTES];
            ByteBuffer.wrap(state).asLongBuffer().get(held);
        }
    }

    /** Document n has up to six tokens, from 10 n + 1 on. */
    static long[] tokensOf(long id) {
        return LongStream.rangeClosed(10 * id + 1, 10 * id + id * 5 % 7).toArray();
    }

    static List<Long> allTokens(long documents) {
        return LongStream.range(0, documents)
                .flatMap(id -> Arrays.stream(tokensOf(id)))
                .boxed()
                .toList();
    }

    static List<Long> tokensIn(Batch batch) {
        return Arrays.stream(batch.column("value").toLongArray())
                .filter(token -> token > 0)
                .boxed()
                .toList();
    }

    static LoaderBuilder<long[]> ofFiles(Path folder) {
        return DataLoader.from(FileSource.of(folder).build())
                .map(row -> tokensOf(row.getLong("id")))
                .mapWithState(Step::new);
    }

    static LoaderBuilder<long[]> ofTopic(KafkaSource.Builder topic) {
        return DataLoader.from(topic.json())
                .map(row -> tokensOf(((Number) row.get("id")).longValue()))
                .mapWithState(Step::new);
    }

    static DataLoader loader(String... where) {
        return (where.length == 1
                        ? ofFiles(Path.of(where[0]))
                        : ofTopic(KafkaSource.topic(where[0], where[1])
                                .commitAs(where[1])
                                .untilEnd()))
                .shuffle(1, Window.ofRows(2000))
                .batchSize(50)
                .build();
    }

    /** Its model is the list of rows that it has been given. */
    static List<String> train(Path folder, DataLoader loader, Runnable afterStep) {
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            List<String> model = new ArrayList<>(checkpoints
                    .latest()
                    .map(saved -> saved.read(
                            "rows",
                            in -> new String(in.readAllBytes(), UTF_8).lines().toList()))
                    .orElse(List.of()));
            for (Batch batch : run) {
                long step = checkpoints.step(List.of(batch));
                batch.column("value").toList().forEach(row -> model.add(row.toString()));
                if (step % 7 == 0) {
                    checkpoints.save(Map.of(
                            "rows", out -> out.write(String.join("\n", model).getBytes(UTF_8))));
                }
                afterStep.run();
            }
            return model;
        }
    }

    /** It takes a step for each byte that it reads, so it cannot finish before it is killed. */
    public static void main(String[] args) {
        train(Path.of(args[0]), loader(Arrays.copyOfRange(args, 1, args.length)), Packing::awaitTurn);
    }

    static void awaitTurn() {
        System.out.println("step");
        try {
            var unused = System.in.read();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a trainer that calls {@link #awaitTurn}, and kills it within five steps after so many. */
    static void killAfter(int steps, Class<?> main, Object... args) throws Exception {
        Process trainer = Launcher.java(Stream.concat(
                                Stream.of("-Dorg.slf4j.simpleLogger.log.dev.millrace.spi=error", main.getName()),
                                Stream.of(args))
                        .toArray())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            trainer.getOutputStream().write(new byte[steps + 5]);
            trainer.getOutputStream().flush();
            assertThat(trainer.inputReader().lines().limit(steps)).hasSize(steps);
        } finally {
            trainer.toHandle().destroyForcibly();
        }
        assertThat(trainer.waitFor()).isEqualTo(128 + 9);
    }
}
