package dev.millrace.bench;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.engine.Engine;
import dev.millrace.bench.saving.SavingBench;
import dev.millrace.bench.sweep.Sweep;
import dev.millrace.cli.BrokerCommand;
import dev.millrace.cli.Output;
import dev.millrace.cli.Subcommand;
import dev.millrace.streams.PackOptions;
import dev.millrace.testkit.LocalBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "bench", description = "Measures rows a second, beside a baseline in the same run.")
public final class BenchCommand implements Runnable, Subcommand {
    private static final int MOST_TENSOR_ROWS = 8_000_000;

    enum Workload {
        TENSORS,
        ROWS,
        KAFKA,
        KAFKA_JSON,
        STEP,
        CSV,
        PARQUET,
        EVENTS_CSV,
        EVENTS_JSONL,
        EVENTS_PARQUET,
        EVENTS_KAFKA_JSON,
        EVENTS_KAFKA_AVRO,
        EVENTS_KAFKA_PROTOBUF,
        EVENTS_ARROW,
        EVENTS_FEATHER,
        EVENTS_AVRO,
        EVENTS_JSON,
        EVENTS_CSV_ZST,
        EVENTS_CSV_BZ2,
        EVENTS_CSV_XZ,
        LINES,
        NPY,
        TOKENS,
        PACK,
        PACK_WHOLE,
        WINDOWS,
        MEMORY,
        SAVING,
        VECTORS,
        WIDE,
        IMAGES,
        PHOTOS,
        TRAINING,
        TRAINING_LARGE,
        CLICKS,
        TABLES,
        XGBOOST,
        WORKERS,
        GPU,
        FASHION,
        SWEEP,
        TRICKLE,
        SOAK;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    @Mixin
    Output output = new Output();

    @Parameters(paramLabel = "WORKLOAD", description = "One of: ${COMPLETION-CANDIDATES}.")
    Workload workload = Workload.TENSORS;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description =
                    "The folder of the inputs, as examples/bench/run writes them. For fashion, of its four files.")
    Path data = Path.of(".");

    @Option(
            names = "--rows",
            paramLabel = "N",
            description = "Rows to generate; a quarter of that as JSON. Default: ${DEFAULT-VALUE}.")
    int rows = 1_000_000;

    @Option(
            names = "--passes",
            paramLabel = "N",
            description = "Timed passes, after warming up. Default: ${DEFAULT-VALUE}.")
    int passes = 5;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "The longest to wait for the JIT compiler. Default: ${DEFAULT-VALUE}.")
    int warmUp = 45;

    @Option(
            names = "--full",
            description = "Also measure the workload's limit. With --json, give the slowest, median and fastest rates.")
    boolean full;

    @Option(
            names = "--mapped",
            description = "For ids, text and lists, also measure with a step that is given each row and returns it.")
    boolean mapped;

    @Option(
            names = "--only",
            paramLabel = "REGEX",
            description = "For sweep, the cases to run, which are named FEATURE/WAY/ROWS/BATCH.")
    Pattern only = Pattern.compile("");

    @Option(names = "--seconds", paramLabel = "N", description = "How long soak runs. Default: ${DEFAULT-VALUE}.")
    int seconds = 600;

    @Option(names = "--route", paramLabel = "ROUTE", description = "For xgboost, one of: ${COMPLETION-CANDIDATES}.")
    XgboostBench.Route route = XgboostBench.Route.QUANTILE;

    @Override
    public void run() {
        if (rows < 1 || rows > 30_000_000 || passes < 1) {
            throw new IllegalArgumentException(
                    "--rows must be from 1 to 30000000 and --passes at least 1, got " + rows + " and " + passes);
        }
        if (workload == Workload.TENSORS && rows > MOST_TENSOR_ROWS) {
            throw new IllegalArgumentException("DJL's baseline holds under 2 GiB, so --rows must be at most "
                    + MOST_TENSOR_ROWS + ", got " + rows);
        }
        Race.Plan plan = new Race.Plan(passes, Duration.ofSeconds(warmUp), full, mapped);
        switch (workload) {
            case TENSORS -> report(TensorsBench.run(rows, plan));
            case ROWS -> report(TensorsBench.byRow(rows, plan));
            case KAFKA -> report(KafkaBench.run(rows, false, plan));
            case KAFKA_JSON -> report(KafkaBench.run(Math.max(1, rows / 4), true, plan));
            case CSV, PARQUET -> report(FilesBench.run(data.resolve("table." + workload), plan));
            case EVENTS_CSV,
                    EVENTS_JSONL,
                    EVENTS_PARQUET,
                    EVENTS_ARROW,
                    EVENTS_FEATHER,
                    EVENTS_AVRO,
                    EVENTS_JSON,
                    EVENTS_CSV_ZST,
                    EVENTS_CSV_BZ2,
                    EVENTS_CSV_XZ ->
                report(EverydayBench.events(data.resolve(workload.toString().replace('-', '.')), plan));
            case EVENTS_KAFKA_JSON ->
                report(EverydayBench.eventsFromKafka(
                        broker -> EventTopic.ofJson(broker, data.resolve("events.jsonl")), true, plan));
            case EVENTS_KAFKA_AVRO ->
                report(EverydayBench.eventsFromKafka(
                        broker -> EventTopic.ofAvro(broker, data.resolve("events.parquet")), false, plan));
            case EVENTS_KAFKA_PROTOBUF ->
                report(EverydayBench.eventsFromKafka(
                        broker -> EventTopic.ofProtobuf(broker, data.resolve("events.parquet")), false, plan));
            case LINES -> report(EverydayBench.lines(data.resolve("lines.txt"), plan));
            case NPY -> report(EverydayBench.arrays(data.resolve("vectors.npy"), plan));
            case TOKENS -> report(EverydayBench.tokens(data.resolve("tokens.parquet"), plan));
            case PACK -> report(EverydayBench.packed(data.resolve("tokens.parquet"), PackOptions.DEFAULT, plan));
            case PACK_WHOLE ->
                report(EverydayBench.packed(
                        data.resolve("tokens.parquet"), PackOptions.DEFAULT.keepingDocumentsWhole(), plan));
            case WINDOWS -> report(EverydayBench.windows(data.resolve("readings.parquet"), plan));
            case MEMORY -> show(MemoryBench.run(data, passes));
            case SAVING -> show(SavingBench.run(data.resolve("saving")));
            case VECTORS -> report(EverydayBench.vectors(data.resolve("vectors.parquet"), plan));
            case WIDE -> report(EverydayBench.wide(data.resolve("wide.parquet"), plan));
            case IMAGES -> report(ImagesBench.run(data.resolve("images"), true, plan));
            case PHOTOS -> report(ImagesBench.run(data.resolve("photos/images"), false, plan));
            case TRAINING ->
                report(TrainingBench.run(Engine.getInstance().defaultDevice(), TrainingBench.ROWS, plan, 128));
            case TRAINING_LARGE ->
                report(TrainingBench.run(
                        Engine.getInstance().defaultDevice(), TrainingBench.ROWS / 4, plan, 4096, 4096, 4096));
            case CLICKS -> show(ClicksBench.run(data, plan));
            case TABLES -> show(TablesBench.run(passes));
            case STEP -> show(StepBench.run());
            case XGBOOST -> show(XgboostBench.run(route, rows, data));
            case WORKERS -> show(WorkersBench.run());
            case GPU -> show(GpuBench.run(Device.gpu(), GpuBench.ROWS, passes));
            case FASHION -> show(FashionBench.run(data));
            case SWEEP -> new Sweep(only, timing -> output.result(timing, timing.toString())).run(data, rows, full);
            case TRICKLE -> trickle();
            case SOAK -> soak();
        }
    }

    private void show(Map<String, Double> figures) {
        output.result(
                figures,
                figures.entrySet().stream()
                        .map(figure -> Output.format("%-40s %,14.4f", figure.getKey(), figure.getValue()))
                        .collect(Collectors.joining("\n")));
    }

    private void trickle() {
        try (LocalBroker broker = BrokerCommand.startUntilExit(0)) {
            Trickle.Delays delays = Trickle.run(broker);
            output.result(
                    delays,
                    Output.format(
                            "With maxWait %d ms, from producer to trainer: median %d ms, longest %d ms",
                            delays.maxWaitMs(), delays.medianMs(), delays.longestMs()));
        }
    }

    private void soak() {
        try (LocalBroker broker = BrokerCommand.startUntilExit(0)) {
            Soak.run(
                    broker,
                    Duration.ofSeconds(seconds),
                    sample -> output.result(
                            sample,
                            Output.format(
                                    "%5d s %,12d rows   heap %4d MiB   native %4d MiB",
                                    sample.seconds(), sample.rowsTrained(), sample.heapMiB(), sample.nativeMiB())));
        }
    }

    private void report(Map<String, Race.Rate> rates) {
        Map<String, Object> medians = new LinkedHashMap<>();
        StringJoiner table = new StringJoiner("\n");
        long ours = requireNonNull(rates.get("millrace")).median();
        rates.forEach((name, rate) -> {
            medians.put(name, full ? List.of(rate.slowest(), rate.median(), rate.fastest()) : rate.median());
            table.add(Output.format(
                    "%-20s %,12d rows/s   (%,d to %,d)%s",
                    name,
                    rate.median(),
                    rate.slowest(),
                    rate.fastest(),
                    name.equals("millrace")
                            ? ""
                            : Output.format("   millrace is %.2fx", (double) ours / rate.median())));
        });
        output.result(medians, table.toString());
    }
}
