package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static dev.millrace.acceptance.Resuming.inSmallBlocks;
import static dev.millrace.acceptance.Resuming.sorted;
import static dev.millrace.acceptance.Resuming.topic;
import static dev.millrace.acceptance.Resuming.untilEnd;
import static dev.millrace.acceptance.Resuming.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDManager;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.streams.WindowOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowsTest {
    private static final WindowOptions TIMED = WindowOptions.DEFAULT.withMaxGap("time", Duration.ofSeconds(2));

    @TempDir
    Path folder;

    record Reading(String sensor, Instant time, long value) {
        String json() {
            return "{\"sensor\":\"%s\",\"time\":\"%s\",\"value\":%d}".formatted(sensor, time, value);
        }
    }

    /** Sensors take turns unevenly. Each reading's value is its number, and a few follow a gap. */
    static List<Reading> readings(int from, int to, String sensors) {
        List<Reading> all = new ArrayList<>();
        Random random = new Random(1);
        Map<Character, Long> clocks = new HashMap<>();
        for (int number = 0; number < to; number++) {
            char sensor = sensors.charAt(random.nextInt(sensors.length()));
            all.add(new Reading(
                    "" + sensor,
                    Instant.ofEpochSecond(clocks.merge(sensor, number % 17 == 16 ? 3L : 1L, Long::sum)),
                    number));
        }
        return all.subList(from, to);
    }

    private static Rows table(List<Reading> readings) {
        return Rows.of(Map.of(
                "sensor", readings.stream().map(Reading::sensor).toList(),
                "time", readings.stream().map(Reading::time).toList(),
                "value", readings.stream().mapToLong(Reading::value).toArray()));
    }

    private static List<String> json(List<Reading> readings, String sensors) {
        return readings.stream()
                .filter(reading -> sensors.contains(reading.sensor))
                .map(Reading::json)
                .toList();
    }

    /** The plainest way to make the windows of {@link #TIMED} with a horizon. */
    private static List<String> expected(List<Reading> readings, int length, int stride, int horizon, int idle) {
        Map<String, List<Reading>> series = new HashMap<>();
        List<String> windows = new ArrayList<>();
        for (Reading reading : readings) {
            List<Reading> own = series.computeIfAbsent(reading.sensor, unused -> new ArrayList<>());
            Reading last = own.isEmpty() ? reading : own.get(own.size() - 1);
            if (reading.time.getEpochSecond() - last.time.getEpochSecond() > 2 || reading.value - last.value > idle) {
                own.clear();
            }
            own.add(reading);
            int start = own.size() - length - horizon;
            if (start >= 0 && start % stride == 0) {
                List<Reading> window = own.subList(start, start + length);
                windows.add("%s %s %s %s"
                        .formatted(
                                reading.sensor,
                                window.stream().map(Reading::time).toList(),
                                window.stream().map(Reading::value).toList(),
                                own.subList(start + length, own.size()).stream()
                                        .map(Reading::value)
                                        .toList()));
            }
        }
        return windows;
    }

    private static LoaderBuilder<Row> windows(LoaderBuilder<?> readings) {
        return readings.windows("sensor", 3, 1, TIMED.predicting("value", 1));
    }

    private LoaderBuilder<Row> csv(String... lines) {
        return DataLoader.from(
                FileSource.of(write(folder.resolve("a.csv"), Stream.of(lines))).build());
    }

    @Property(seed = "20", tries = 60)
    void theyAreThoseOfAPlainLoop(
            @ForAll @IntRange(min = 1, max = 5) int length,
            @ForAll @IntRange(min = 1, max = 9) int stride,
            @ForAll @IntRange(min = 1, max = 3) int horizon,
            @ForAll @IntRange(min = 2, max = 30) int idle,
            @ForAll @IntRange(min = 1, max = 2500) int cut) {
        List<Reading> all = readings(0, 2501, "aaabbc");
        var files = inSmallBlocks(List.of(table(all.subList(0, cut)), table(all.subList(cut, all.size()))));
        WindowOptions options = TIMED.predicting("value", horizon).forgettingKeysAfter(idle);

        for (LoaderBuilder<?> rows : List.of(DataLoader.from(files), DataLoader.from(Dataset.of(all)))) {
            assertThat(drain(rows.windows("sensor", length, stride, options)))
                    .isEqualTo(expected(all, length, stride, horizon, idle));
        }
    }

    @Test
    void everyOtherColumn_gainsADimension_andNoneSpansEpochs() {
        record Sample(int machine, float[] axes, String state, boolean on) {}
        var samples = Dataset.byRow(4, i -> new Sample(7, new float[] {i, -i}, "s" + i, i % 2 == 0));
        try (Run run = DataLoader.from(samples).windows("machine", 3, 1).build().open()) {
            for (int epoch = 0; epoch < 2; epoch++) {
                Batch batch = run.iterator().next();
                assertThat(batch.schema())
                        .hasToString("machine: int32, axes: float32[3,2], state: list<string>, on: list<bool>");
                assertThat(batch.column("axes").toFloatArray())
                        .containsExactly(0, 0, 1, -1, 2, -2, 1, -1, 2, -2, 3, -3);
                assertThat(batch.column("state").toList())
                        .containsExactly(List.of("s0", "s1", "s2"), List.of("s1", "s2", "s3"));
                assertThat(batch.column("on").toTensor().shape()).containsExactly(2, 3);
            }
        }
    }

    @Test
    void onADevice_theyAreArraysOfRowsByLength() {
        DataLoader loader = windows(DataLoader.from(Dataset.of(table(readings(0, 6, "a")))))
                .batchSize(2)
                .build();
        try (NDManager manager = NDManager.newBaseManager();
                DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            DeviceBatch batch = batches.iterator().next();
            assertThat(batch.get("value").toLongArray()).containsExactly(0, 1, 2, 1, 2, 3);
            assertThat(batch.get("value_label").getShape().getShape()).containsExactly(2, 1);
            assertThat(batch.get("time").getShape().getShape()).containsExactly(2, 3);
            assertThat(batch.host().column("time").toLongArray()).containsExactly(1, 2, 3, 2, 3, 4);
        }
    }

    @Test
    void aMissingValue_keepsItsPlace() {
        assertThat(drain(csv("id,n,on,x", "a,1,true,0.5", "a,,,", "a,3,false,2.5")
                        .windows("id", 2, 1)))
                .containsExactly("a [1.0, NaN] [true, null] [0.5, NaN]", "a [NaN, 3.0] [null, false] [NaN, 2.5]");
        var widening = inSmallBlocks(List.of(
                Rows.of(Map.of("id", List.of(1, 1), "x", List.of(1, 2))),
                Rows.of(Map.of("id", List.of(1L), "x", List.of(2.5), "y", List.of(7)))));
        assertThat(drain(DataLoader.from(widening).windows("id", 3, 1)))
                .containsExactly("1 [1.0, 2.0, 2.5] [NaN, NaN, 7.0]");
    }

    @Test
    void typesThatAreDeclaredBefore_areThoseOfTheReadings() {
        try (Run run = csv("id,x", "a,0.1", "a,0.2")
                .columnType("x", ColumnType.FLOAT32)
                .windows("id", 2, 1)
                .build()
                .open()) {
            assertThat(run.iterator().next().schema()).hasToString("id: string, x: float32[2]");
        }
    }

    @Test
    void columnsThatAreStackedBefore_becomeTheLastDimension() {
        var file = csv("id,x,y", "a,1,10", "a,2,20", "a,3,30");
        var objects =
                DataLoader.from(FileSource.of(folder.resolve("a.csv")).build()).map(Row::toMap);
        for (LoaderBuilder<?> rows : List.of(file, objects)) {
            assertThat(drain(rows.stack("xy", ElementType.INT32, List.of("x", "y"))
                            .windows("id", 2, 1, WindowOptions.DEFAULT.predicting("xy", 1))))
                    .containsExactly("a [[1, 10], [2, 20]] [[3, 30]]");
        }
        assertThatThrownBy(() -> csv("id,x", "a,1")
                        .stack("xs", ElementType.INT32, List.of("x"))
                        .mapBatches(Rows::columns)
                        .windows("id", 2, 1))
                .hasMessageContaining("must come before");
    }

    @Test
    void timesMayBePlainNumbers() {
        assertThat(drain(csv("id,t", "a,0.2", "a,0.3", "a,0.4", "a,0.6", "a,0.7")
                        .windows("id", 2, 1, WindowOptions.DEFAULT.withMaxGap("t", 0.1))))
                .containsExactly("a [0.2, 0.3]", "a [0.3, 0.4]", "a [0.6, 0.7]");
        assertThatThrownBy(() -> drain(csv("id,time", "a,1").windows("id", 1, 1, TIMED)))
                .hasMessageContaining("must be a number");
    }

    @Test
    void aReadingThatCannotBePlaced_isOneBadRecord() {
        var loader = csv("id,t", "a,1", "a,3", "a,2", ",4", "a,", "a,5")
                .windows("id", 2, 1, WindowOptions.DEFAULT.withMaxGap("t", 5));
        List<String> bad = new CopyOnWriteArrayList<>();

        assertThatThrownBy(() -> drain(loader)).hasMessageContainingAll("a.csv, row 2", "earlier than");
        assertThat(drain(loader.badRecords(
                        BadRecords.handle(record -> bad.add(record.cause().problem())))))
                .containsExactly("a [1, 3]", "a [3, 5]");
        assertThat(bad).hasSize(3).last().asString().contains("it has no value for \"t\"");
        assertThatThrownBy(() -> csv("id,t", "a,1").windows("key", 2, 1)).hasMessageContaining("the columns are id, t");
        assertThatThrownBy(() -> drain(csv("id,t", "0.5,1").windows("id", 2, 1)))
                .hasMessageContaining("text or whole numbers");
    }

    @Test
    void anOddValueOnATopic_isBlamedAlone() {
        List<String> records = List.of(
                "{\"id\":1,\"x\":1}", "{\"id\":1,\"x\":2}", "{\"id\":1,\"x\":\"broken\"}", "{\"id\":1,\"x\":3.5}");
        assertThat(drain(DataLoader.from(untilEnd(topic(List.of(records))))
                        .windows("id", 2, 1)
                        .badRecords(BadRecords.skip(1))))
                .containsExactly("1 [1.0, 2.0]", "1 [2.0, 3.5]");
        var alone = inSmallBlocks(Stream.of(1, "broken", 3)
                .map(x -> Rows.of(Map.of("id", List.of(1), "x", List.of(x))))
                .toList());
        assertThat(drain(DataLoader.from(alone).windows("id", 2, 1).badRecords(BadRecords.skip(1))))
                .containsExactly("1 [1, 3]");
    }

    @Test
    void aKeyInTwoPartitions_isRefused_unlessTheyAreSeparateSeries() {
        List<Reading> all = readings(0, 8, "a");
        var topic = untilEnd(topic(List.of(json(all.subList(0, 4), "a"), json(all.subList(4, 8), "a"))));

        assertThatThrownBy(() ->
                        drain(DataLoader.from(topic).windows("sensor", 3, 1).badRecords(BadRecords.skip(9))))
                .hasMessageContainingAll("The sensor a is in both", "record's key", "keepingSplitsApart");
        assertThat(drain(DataLoader.from(topic).windows("sensor", 3, 1, WindowOptions.DEFAULT.keepingSplitsApart())))
                .hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"blocks", "files", "dataset", "topic", "history and topic"})
    void theyResumeAndReplayExactly(String input) {
        List<Reading> all = readings(0, 60, "abc");
        List<List<Reading>> days = List.of(
                all.subList(0, 17), all.subList(17, 19), all.subList(19, 22), all.subList(22, 40), all.subList(40, 60));
        IntStream.range(0, 5)
                .forEach(day -> write(folder.resolve("data/" + day + ".jsonl"), json(days.get(day), "abc").stream()));
        Function<List<Reading>, StreamSource<?>> live =
                some -> untilEnd(topic(List.of(json(some, "a"), json(some, "b"), json(some, "c"))));
        LoaderBuilder<?> rows = switch (input) {
            case "blocks" ->
                DataLoader.from(
                        inSmallBlocks(days.stream().map(WindowsTest::table).toList()));
            case "files" ->
                DataLoader.from(FileSource.of(folder.resolve("data")).build());
            case "dataset" -> DataLoader.from(Dataset.of(all));
            case "topic" -> DataLoader.from(live.apply(all));
            default ->
                DataLoader.from(StreamSource.concat(
                        FileSource.of(folder + "/data/[0-3].jsonl").build(), live.apply(days.get(4))));
        };
        LoaderBuilder<Row> loader = windows(rows).shuffle(1, Window.ofRows(7)).batchSize(3);

        assertThat(sorted(drain(loader))).isEqualTo(sorted(expected(all, 3, 1, 1, 99)));
        Resuming.checkAll(loader, !input.contains("topic"), folder);
    }

    @Test
    void filesThatAreKeptApart_areShuffledAndSharedWhole() {
        List<Rows> machines =
                Stream.of(20, 12, 15).map(size -> table(readings(0, size, "a"))).toList();
        var loader = DataLoader.from(inSmallBlocks(machines))
                .windows("sensor", 4, 2, WindowOptions.DEFAULT.keepingSplitsApart());

        assertThat(drain(loader)).hasSize(9 + 5 + 6);
        Resuming.checkAll(loader.shuffle(1, Window.ofRows(5)).batchSize(2), true, folder);
    }

    @Test
    void theState_holdsOneFilesMemory_andNoIdleKey() {
        List<Rows> days = IntStream.range(0, 30)
                .mapToObj(day -> Rows.of(Map.of(
                        "id",
                        LongStream.range(0, 400).map(i -> 100L * day + i % 100).toArray(),
                        "x",
                        new float[400])))
                .toList();
        DataLoader loader = DataLoader.from(inSmallBlocks(days))
                .windows("id", 2, 1, WindowOptions.DEFAULT.forgettingKeysAfter(150))
                .batchSize(100)
                .build();

        assertThat(Resuming.take(loader.open(), 88, new ArrayList<>()).toJson()).hasSizeLessThan(20_000);
    }
}
