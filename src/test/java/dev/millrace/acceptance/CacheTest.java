package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.SparseVector;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CacheTest {
    @TempDir
    Path folder;

    private final AtomicInteger calls = new AtomicInteger();

    private LoaderBuilder<Event> parsed(long factor) {
        return DataLoader.from(FileSource.of(folder.resolve("ids.csv")).build()).map(row -> {
            calls.incrementAndGet();
            return new Event(factor * row.getLong("id"));
        });
    }

    private static List<Row> rows(LoaderBuilder<?> loader) {
        try (Run run = loader.build().open()) {
            return StreamSupport.stream(run.spliterator(), false)
                    .flatMap(batch -> batch.rows().stream())
                    .toList();
        }
    }

    @Test
    void laterEpochs_skipTheStepsAndShuffleGlobally() throws IOException {
        Files.writeString(folder.resolve("ids.csv"), "id\n" + Pipelines.lines(0, 1000, "%d"));
        try (Run run = parsed(1)
                .shuffle(1, Window.ofRows(10))
                .batchSize(100)
                .cache()
                .build()
                .open()) {
            List<Long> first = Topics.take(run.iterator(), 9999);
            List<Long> second = Topics.take(run.iterator(), 9999);

            assertThat(second).isNotEqualTo(first).hasSameElementsAs(Topics.range(0, 1000));
            assertThat(first.subList(0, 100)).anyMatch(id -> id > 800);
            assertThat(calls).hasValue(1000);
        }
    }

    @Test
    void aFile_isUsedAgain_unlessStaleOrHalfWritten() throws IOException {
        Path csv = Files.writeString(folder.resolve("ids.csv"), "id\n" + Pipelines.lines(100_000, 400_000, "%d"));
        Path file = folder.resolve("ids.cache");
        BiFunction<Long, String, Boolean> refills = (factor, version) -> {
            calls.set(0);
            assertThat(Topics.drain(
                            parsed(factor).parallelism(2).cache(file, version).batchSize(10_000)))
                    .hasSize(300_000)
                    .endsWith(factor * 399_999);
            return calls.get() >= 300_000;
        };

        assertThat(refills.apply(1L, "a")).isTrue();
        assertThat(refills.apply(1L, "a")).isFalse();
        assertThat(refills.apply(1L, "b")).isTrue();
        assertThat(refills.apply(2L, "b")).isTrue();
        Files.writeString(csv, Files.readString(csv).replace("250000", "777777"));
        assertThat(refills.apply(2L, "b")).isTrue();
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 100_000));
        assertThat(refills.apply(2L, "b")).isTrue();
        assertThatThrownBy(() -> parsed(1).cache(csv, "a")).hasMessageContaining("some other file");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("ids.csv", "ids.cache");
    }

    @Test
    void aFailedFill_leavesNothing_andADamagedRowIsNeverDelivered() throws IOException {
        Path file = folder.resolve("cache");
        assertThatThrownBy(() -> DataLoader.from(Dataset.byRow(999, id -> 1 / (id - 900)))
                        .cache(file, ""))
                .hasCauseInstanceOf(ArithmeticException.class);
        assertThat(folder).isEmptyDirectory();

        DataLoader.from(Dataset.byRow(999, Event::new)).cache(file, "");
        byte[] bytes = Files.readAllBytes(file);
        bytes[5000] ^= 1;
        Files.write(file, bytes);

        assertThatThrownBy(() -> Topics.drain(
                        DataLoader.from(Dataset.byRow(999, Event::new)).cache(file, "")))
                .hasMessageContaining("damaged at row");
    }

    private static LoaderBuilder<Map<String, Object>> everyKind() {
        return DataLoader.from(Dataset.byRow(200, id -> {
                    Map<String, Object> row = new HashMap<>(Map.of(
                            "widening",
                            id == 150 ? (Object) 2.5 : (Object) id,
                            "text",
                            "é\uD800" + id,
                            "bytes",
                            new byte[] {0, id.byteValue()},
                            "ragged",
                            new short[(int) (id % 3)],
                            "nested",
                            List.of(Map.of("at", Instant.ofEpochMilli(id), "tags", Arrays.asList("a", null))),
                            "sparse",
                            SparseVector.of(9, new int[] {(int) (id % 9)}, new float[] {0.1f}),
                            "shop",
                            "s" + id / 70));
                    row.put("maybe", id % 4 == 0 ? null : id % 3 == 0);
                    return row;
                }))
                .columnType("shop", ColumnType.category());
    }

    @Test
    void everyKindOfColumn_comesBackFromTheFile_alsoFromFormat1() throws Exception {
        List<Row> expected = rows(everyKind().batchSize(200));

        Path stored = Files.copy(Path.of(getClass().getResource("cache-1").toURI()), folder.resolve("stored"));
        Files.setLastModifiedTime(stored, FileTime.fromMillis(0));

        assertThat(rows(everyKind().cache(folder.resolve("new"), "1").shuffle(1)))
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(rows(everyKind().cache(stored, "1"))).isEqualTo(expected);
        assertThat(Files.getLastModifiedTime(stored).toMillis()).isZero();
    }

    @Test
    void whatCannotBeCached_isRefused() {
        assertThatThrownBy(() -> everyKind().augment(1, (row, random) -> row).cache())
                .hasMessageContaining("before augment");
        assertThatThrownBy(() -> DataLoader.from(
                                KafkaSource.topic("127.0.0.1:1", "t").bytes())
                        .cache())
                .hasMessageContaining("untilEnd()");
        assertThatThrownBy(
                        () -> DataLoader.from(Dataset.of(List.of(new Object()))).cache(folder.resolve("x"), ""))
                .hasMessageContaining("Java objects");
    }

    @Test
    void aFile_isFilledAnew_afterANewStepAnotherPolicyOrAChangedRow() {
        Path file = folder.resolve("cache");
        List<Event> events =
                new ArrayList<>(Topics.range(0, 1000).stream().map(Event::new).toList());
        Supplier<LoaderBuilder<Event>> failing =
                () -> DataLoader.from(StreamSource.of(events)).filter(event -> 1 / (event.id() - 900) < 9);

        assertThat(Topics.drain(DataLoader.from(StreamSource.of(events)).cache(file, "")))
                .hasSize(1000);
        assertThat(Topics.drain(failing.get().badRecords(BadRecords.skip(1)).cache(file, "")))
                .hasSize(999);
        assertThatThrownBy(() -> failing.get().cache(file, "")).hasCauseInstanceOf(ArithmeticException.class);

        DataLoader.from(Dataset.of(events)).cache(file, "");
        events.set(501, new Event(-7));
        assertThat(Topics.drain(DataLoader.from(Dataset.of(events)).cache(file, "")))
                .contains(-7L);
    }

    @Test
    void aTopic_isCachedInOrderOfPartition_howeverItsRecordsArrive() {
        String topic = Topics.create(3, 0);
        Topics.range(0, 4).forEach(round -> Topics.append(topic, 300 * round, 300 * round + 300));
        Supplier<LoaderBuilder<Event>> mixed = () -> DataLoader.from(Topics.source(topic)
                .untilEnd()
                .property("max.partition.fetch.bytes", 1)
                .json(Event.class));
        List<Long> expected = Topics.range(0, 1200).stream()
                .sorted(Comparator.comparing(id -> id % 3))
                .toList();

        assertThat(Topics.drain(mixed.get().cache())).isEqualTo(expected);
        assertThat(Topics.drain(mixed.get().cache(folder.resolve("cache"), ""))).isEqualTo(expected);
        assertThat(folder.toFile().list()).containsExactly("cache");
    }

    @Test
    void halfASurrogatePair_survivesCacheAndState() {
        String cut = "cut " + (char) 0xD83D;
        var words = DataLoader.from(Dataset.of(List.of(Map.of("word", cut), Map.of("word", "x"))))
                .columnType("word", ColumnType.category())
                .batchSize(1);

        assertThat(rows(words.cache(folder.resolve("cache"), "")).get(0).get("word"))
                .isEqualTo(cut);
        try (Run run = words.build().open()) {
            LoaderState state = run.iterator().next().stateAfter();
            state.save(folder.resolve("state"));
            assertThat(LoaderState.load(folder.resolve("state")).schema()).isEqualTo(state.schema());
        }
    }
}
