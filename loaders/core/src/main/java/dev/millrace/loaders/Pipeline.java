package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.features.Features;
import dev.millrace.rows.Collation;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.ChunkWire;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.SourceStatus;
import dev.millrace.streams.StageTimes;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Step;
import dev.millrace.streams.Workers;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Builds each epoch's Akka graph from a loader's settings, and owns the workers and the open source that it uses. */
final class Pipeline implements AutoCloseable {
    private static final int LARGEST_CHUNK = 1024;
    static final String REMOTE = "workers";

    private final Settings settings;
    final Workers workers;
    private final Workers serial;
    /** The threads that wait for remote tasks, if there are any. */
    private final Workers waiters;

    final Collator collator;
    private final @Nullable SourceReader<?> reader;
    private @Nullable Map<String, String> identity;

    Pipeline(Settings settings) {
        this.settings = settings;
        workers = Workers.start(settings.parallelism());
        // With one worker, no two of the user's functions ever run at once.
        serial = settings.parallelism() == 1 ? workers : workers.sibling(1);
        waiters = settings.remote() == null
                ? workers
                : workers.sibling(settings.remote().tasksInFlight());
        collator = new Collator(settings.transforms().collation());
        reader = settings.input() instanceof Input.Streamed stream
                ? stream.source()
                        .open(new SourceContext(
                                stream.topology(),
                                workers,
                                Math.min(stream.batchSize(), LARGEST_CHUNK),
                                isTolerant(),
                                shuffleOfSplits(stream)))
                : null;
    }

    Source<Chunk<Row>, NotUsed> epoch(Epoch epoch) {
        Source<Chunk<Row>, NotUsed> batches = collate(
                settings.input() instanceof Input.Streamed stream
                        ? streamed(stream, epoch)
                        : indexed((Input.Indexed) settings.input(), epoch),
                epoch.start);
        return isTolerant() ? batches.via(epoch.badRecords.stage(serial)) : batches;
    }

    /** Returns the batches of journalled steps. Bad records among their rows were handled the first time. */
    Source<Chunk<Row>, NotUsed> replay(Iterable<JournalStep> steps, Cursor start) {
        AtomicReference<List<Schema>> schemas = new AtomicReference<>(start.schemas());
        return Source.fromIterator(() -> new JournalFetches(steps))
                .flatMapConcat(fetch -> Source.lazySource(() -> {
                    Iterator<Delivery> deliveries = fetch.batches().iterator();
                    var batches = Replay.of(
                            fetch.batches().stream().map(Delivery::inputs).toList(),
                            reader == null,
                            origins -> rowsOf(origins, fetch.epoch()));
                    return collate(
                                    new Tasks(batches, fetch.epoch()),
                                    Cursor.startOf(fetch.epoch(), requireNonNull(schemas.get())))
                            .map(chunk -> deliveries.next().repeat(chunk));
                }))
                .map(chunk -> {
                    schemas.set(chunk.schemas());
                    return chunk;
                });
    }

    private Source<Chunk<Object>, NotUsed> rowsOf(List<Origin> origins, long epoch) {
        if (settings.input() instanceof Input.Indexed input) {
            long[] indices =
                    origins.stream().mapToLong(Origin::offset).distinct().toArray();
            return load(input, Stages.sample(Sampler.of(indices), 0), epoch).flush();
        }
        return read(epoch, Ledger.replaying(origins)).flush();
    }

    private Source<Chunk<Row>, NotUsed> collate(Tasks batches, Cursor start) {
        Transforms transforms = settings.transforms();
        var collate = transforms.collate();
        String name = batches.pending.isEmpty() ? "collate" : batches.pendingName() + ", collate";
        Source<Chunk<Row>, NotUsed> collated = batches.source.via(
                collate == null
                        ? Stages.collate(workers, name, batches.pendingStep(), collator, start.schema(0))
                        : Stages.collateWith(
                                workers,
                                name,
                                batches.pendingStep(),
                                chunk -> batches.collated ? chunk.rows().columns() : collate.apply(chunk.values()),
                                collator,
                                start.schema(0)));
        for (int i = 0; i < transforms.batchMaps().size(); i++) {
            Transforms.BatchStep step = transforms.batchMaps().get(i);
            var map = step.ofEpoch().apply(start.epoch());
            collated = collated.via(Stages.<Row, Row>collateWith(
                    step.serial() ? serial : workers,
                    step.name(),
                    Step.identity(),
                    chunk -> map.apply(chunk.rows()),
                    new Collator(
                            transforms.collation().objectsAllowed()
                                    ? Collation.INFERRED
                                    : Collation.INFERRED.withoutObjects()),
                    start.schema(i + 1)));
        }
        Features features = transforms.features();
        return features == null
                ? collated
                : collated.via(Stages.<Row, Row>collateWith(
                        workers,
                        "encode",
                        Step.identity(),
                        chunk -> features.encode(chunk.rows()),
                        Collator.standard(),
                        start.schema(transforms.batchMaps().size() + 1)));
    }

    private Tasks indexed(Input.Indexed input, Epoch epoch) {
        Cursor start = epoch.start;
        var indices = new RankBatches(input, start.left()).from(start, epoch.drawn::add);
        if (settings.remote() == null) {
            return load(input, indices, start.epoch());
        }
        Tasks tasks = remotely(settings.remote(), start(indices), start.epoch());
        tasks.collated = true;
        return tasks;
    }

    @SuppressWarnings("unchecked") // A chunk is only read.
    private Tasks remotely(RemoteWorkers remote, Source<Chunk<Object>, NotUsed> source, long epoch) {
        return new Tasks(
                source.via(Stages.parallel(waiters, REMOTE, chunk -> {
                    try {
                        return chunk.isEmpty()
                                ? chunk
                                : (Chunk<Object>) (Chunk<?>)
                                        ChunkWire.result(chunk, remote.execute(ChunkWire.task(chunk, epoch)));
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                        throw new CancellationException();
                    }
                })),
                epoch);
    }

    private Tasks load(Input.Indexed input, Source<Chunk<Long>, NotUsed> indices, long epoch) {
        Tasks tasks = new Tasks(start(indices), epoch);
        var load = Datasets.loading(input.dataset());
        if (input.dataset() instanceof Datasets.InMemory<?> memory && memory.rows() instanceof Rows) {
            tasks.source = tasks.source.map(
                    load.ofEpoch().apply(epoch)
                            ::apply); // Only picks row numbers; the values are copied when they are used.
        } else {
            tasks.add(load);
        }
        settings.transforms().rowSteps().forEach(tasks::add);
        return tasks;
    }

    private Tasks streamed(Input.Streamed input, Epoch epoch) {
        Ledger ledger = requireNonNull(epoch.ledger);
        Tasks tasks = settings.remote() == null
                ? read(epoch.start.epoch(), ledger)
                : remotely(
                        settings.remote(),
                        start(requireNonNull(reader).read(epoch.start.epoch(), ledger)),
                        epoch.start.epoch());
        ledger.withoutSettledParts().ifPresent(step -> tasks.add(Transforms.RowStep.of("resume", step, false)));
        Source<Chunk<Object>, NotUsed> rows = tasks.flush();
        Shuffle shuffle = new Shuffle(
                input.window(),
                input.seed(),
                epoch.start.epoch(),
                input.maxWait(),
                input.isRepeatable() ? epoch.start.windowLeft() : 0);
        Input.Bucketing buckets = input.buckets();
        if (buckets != null) {
            return new Tasks(
                    rows.via(Stages.buckets(
                            shuffle, buckets.column(), buckets.budget().maxTokens())),
                    epoch.start.epoch());
        }
        return new Tasks(
                (input.seed() == null ? rows : rows.via(Stages.shuffle(shuffle)))
                        .via(Stages.batch(input.batchSize(), input.lastBatch(), input.maxWait())),
                epoch.start.epoch());
    }

    private Tasks read(long epoch, Ledger ledger) {
        Tasks tasks = new Tasks(start(requireNonNull(reader).read(epoch, ledger)), epoch);
        settings.transforms().rowSteps().forEach(tasks::add);
        return tasks;
    }

    String contentVersion() {
        return reader != null
                ? reader.contentVersion()
                : ((Input.Indexed) settings.input()).dataset().contentVersion();
    }

    StageTimes times() {
        return workers.times();
    }

    SourceStatus sourceStatus() {
        return reader == null ? new SourceStatus("the sampler", OptionalLong.empty(), 0) : reader.status();
    }

    /** Says what it is that holds up the next batch. */
    String waitingFor() {
        List<String> running = times().running();
        if (settings.remote() != null && running.contains(REMOTE)) {
            return settings.remote().waitingFor();
        }
        return running.isEmpty() ? sourceStatus().waitingFor() : "the stage " + String.join(" and the stage ", running);
    }

    /** A step with state counts on the source's own order. */
    private @Nullable Shuffle shuffleOfSplits(Input.Streamed stream) {
        Long seed = stream.seed();
        return seed == null || settings.transforms().rowSteps().stream().anyMatch(Transforms.RowStep::serial)
                ? null
                : Shuffle.of(seed, 0).withWindow(stream.window());
    }

    private boolean isTolerant() {
        return !settings.badRecords().equals(BadRecords.FAIL);
    }

    String sourceIdentity() {
        return new TreeMap<>(reader == null ? Map.<String, String>of() : reader.identity()) + " for "
                + settings.input().placement().topology();
    }

    synchronized Map<String, String> identity() {
        if (identity == null) {
            identity = Resume.identity(settings, reader == null ? Map.of() : reader.identity());
        }
        return identity;
    }

    @Override
    public void close() {
        try (workers;
                serial;
                waiters) {
            if (reader != null) {
                reader.close();
            }
        }
    }

    @SuppressWarnings("unchecked") // The builder has checked the types.
    private <T> Source<Chunk<Object>, NotUsed> start(Source<Chunk<T>, NotUsed> source) {
        Source<Chunk<Object>, NotUsed> erased = (Source<Chunk<Object>, NotUsed>) (Source<?, NotUsed>) source;
        return isTolerant() ? erased.map(Chunk::tolerant) : erased;
    }

    /** Joins neighbouring steps into one task, since handing a chunk between threads costs more than most steps. */
    private final class Tasks {
        Source<Chunk<Object>, NotUsed> source;
        private final List<Transforms.RowStep> pending = new ArrayList<>();

        private final long epoch;
        /** Whether the chunks have been through collation elsewhere. */
        boolean collated;

        Tasks(Source<Chunk<Object>, NotUsed> source, long epoch) {
            this.source = source;
            this.epoch = epoch;
        }

        void add(Transforms.RowStep step) {
            if (step.serial()) {
                source = flush().via(Stages.parallel(
                        serial, step.name(), step.ofEpoch().apply(epoch)::apply));
            } else {
                pending.add(step);
            }
        }

        Step<Object, Object> pendingStep() {
            return pending.stream()
                    .map(step -> step.ofEpoch().apply(epoch))
                    .reduce(Step::andThen)
                    .orElse(Step.identity());
        }

        String pendingName() {
            return pending.stream().map(Transforms.RowStep::name).collect(Collectors.joining(", "));
        }

        Source<Chunk<Object>, NotUsed> flush() {
            if (!pending.isEmpty()) {
                source = source.via(Stages.parallel(workers, pendingName(), pendingStep()::apply));
                pending.clear();
            }
            return source;
        }
    }
}
