package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ai.djl.ndarray.NDManager;
import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import dev.millrace.examples.FromFlux;
import dev.millrace.examples.InsideAkka;
import dev.millrace.examples.TextBuckets;
import dev.millrace.loaders.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Runs the examples of Millrace inside other programs. */
class EmbeddingTest {
    private static final String TOKENIZER = """
            {"version": "1.0", "added_tokens": [], "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"},
             "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
                       "vocab": {"[PAD]": 0, "[UNK]": 1, "very": 2, "good": 3, "##ish": 4}}}""";

    @TempDir
    Path folder;

    private static List<Long> firsts(Batch batch, String column) {
        return batch.rows().stream()
                .map(row -> (long) row.getTensor(column).toFloatArray()[0])
                .toList();
    }

    @Test
    void insideAnAkkaGraph_bothBranchesGetEveryRow() {
        ActorSystem system = ActorSystem.create("app");
        List<InsideAkka.Reading> archived = new CopyOnWriteArrayList<>();
        List<Long> trained = new CopyOnWriteArrayList<>();
        try {
            InsideAkka.run(
                            system,
                            Source.range(0, 999).map(i -> new InsideAkka.Reading(new float[] {i, 1}, i % 2 == 0)),
                            Sink.foreach(archived::add),
                            batch -> trained.addAll(firsts(batch, "sensors")))
                    .toCompletableFuture()
                    .join();

            assertThat(trained).isEqualTo(Topics.range(0, 1000));
            await().until(() -> archived.size() == 1000);
            assertThat(Source.single(7)
                            .runWith(Sink.head(), system)
                            .toCompletableFuture()
                            .join())
                    .isEqualTo(7);
        } finally {
            system.terminate();
        }
    }

    @Test
    void aFlux_isTrainedWhole() {
        List<Long> trained = new ArrayList<>();

        List<Double> losses = FromFlux.losses(
                        Flux.range(0, 1000).map(i -> new FromFlux.Order(new float[] {i}, i)), batch -> {
                            trained.addAll(firsts(batch, "basket"));
                            return batch.size();
                        })
                .collectList()
                .block();

        assertThat(Topics.sorted(trained)).isEqualTo(Topics.range(0, 1000)).isNotEqualTo(trained);
        assertThat(losses.stream().mapToDouble(loss -> loss).sum()).isEqualTo(1000);
    }

    @Test
    void cancellingTheLosses_cancelsAnEndlessFlux() {
        AtomicBoolean cancelled = new AtomicBoolean();
        var orders = Flux.just(new FromFlux.Order(new float[] {1}, 1)).repeat().doOnCancel(() -> cancelled.set(true));

        assertThat(FromFlux.losses(orders, Batch::size).take(3).collectList().block())
                .containsExactly(64.0, 64.0, 64.0);
        await().untilTrue(cancelled);
    }

    @Test
    void text_becomesPaddedBuckets() throws IOException {
        Path tokenizer = Files.writeString(folder.resolve("tokenizer.json"), TOKENIZER);
        var reviews = IntStream.range(0, 700)
                .mapToObj(i -> new TextBuckets.Review("Very ".repeat(i) + "goodish", i))
                .toList();
        List<Long> seen = new ArrayList<>();
        long[] padded = {0};

        try (NDManager manager = NDManager.newBaseManager()) {
            TextBuckets.run(tokenizer, reviews, 4096, manager, arrays -> {
                assertThat(arrays.get(0).size()).isLessThanOrEqualTo(4096);
                padded[0] += arrays.get(0).size();
                long[] stars = arrays.get(2).toLongArray();
                for (int row = 0; row < stars.length; row++) {
                    long[] expected = new long[(int) arrays.get(0).size(1)];
                    Arrays.fill(expected, 0, (int) stars[row], 2);
                    expected[(int) stars[row]] = 3;
                    expected[(int) stars[row] + 1] = 4;
                    assertThat(arrays.get(0).get(row).toLongArray()).isEqualTo(expected);
                    assertThat(arrays.get(1).get(row).countNonzero().getLong()).isEqualTo(stars[row] + 2);
                    seen.add(stars[row]);
                }
            });
            assertThatThrownBy(() -> TextBuckets.run(tokenizer, reviews, 600, manager, arrays -> {}))
                    .hasMessageContaining("600");
        }

        assertThat(Topics.sorted(seen)).isEqualTo(Topics.range(0, 700));
        assertThat(padded[0]).isLessThan((long) (1.05 * 700 * 703 / 2));
    }
}
