package dev.millrace.loaders;

import static dev.millrace.loaders.internal.inputs.InputBuilder.refuse;
import static java.util.Objects.requireNonNull;

import akka.actor.ActorSystem;
import dev.millrace.loaders.internal.inputs.InputBuilder;
import dev.millrace.loaders.internal.plan.BatchOperator;
import dev.millrace.loaders.internal.plan.CollateOperator;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Operator.Trait;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.plan.RowDraws;
import dev.millrace.loaders.internal.plan.RowOperator;
import dev.millrace.loaders.internal.plan.StatefulOperator;
import dev.millrace.loaders.internal.plan.TableOperator;
import dev.millrace.loaders.internal.plan.Tuning;
import dev.millrace.loaders.internal.run.Caching;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.sampling.internal.TokenBudget;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.PackOptions;
import dev.millrace.streams.RandomFunction;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Step;
import dev.millrace.streams.Window;
import dev.millrace.streams.WindowOptions;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.stages.Buckets;
import dev.millrace.streams.internal.stages.Regroup;
import dev.millrace.streams.internal.windows.WindowShape;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.Pool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link DataLoader}. Every method changes this builder and returns it.
 *
 * <p>Row steps run in the order that they are added, and batch maps after them. On a stream, row steps come before
 * shuffling and batching, so batches stay full. On a dataset they come after, so a filter can shrink a batch. Functions
 * are called from several threads at once unless they are declared serial.
 *
 * @param <T> the type of the rows after the steps so far
 */
public final class LoaderBuilder<T> {
    private static final int DEFAULT_PREFETCH = 128;
    private static final int MAX_PREFETCH = 65_536;

    private final InputBuilder input;
    private final List<Operator> rowSteps = new ArrayList<>();
    private final List<Operator> batchMaps = new ArrayList<>();

    private boolean hasBatchSteps;

    /** The steps on batches, for as long as all are stacks. Windows can take those over. */
    private final List<UnaryOperator<Rows>> stacks = new ArrayList<>();

    private boolean prefetchesEpochs;

    private Collation collation = Collation.INFERRED;
    private @Nullable RowFunction<List<Object>, ? extends Map<String, ?>> collate;
    private int parallelism = Workers.defaultParallelism();
    private int prefetch = DEFAULT_PREFETCH;
    private OptionalLong prefetchBytes = OptionalLong.empty();
    private long memory = MemoryBudget.defaultBytes();
    private BadRecords badRecords = BadRecords.FAIL;
    private Duration stallWarning = Duration.ofSeconds(30);
    private @Nullable ActorSystem system;

    LoaderBuilder(InputBuilder input) {
        this.input = input;
    }

    /** Shuffles anew in each epoch: a dataset as a whole, a stream one {@link Window#DEFAULT window} at a time. */
    public LoaderBuilder<T> shuffle(long seed) {
        input.seed = seed;
        return this;
    }

    /** Shuffles a stream in windows of this size. A larger one mixes better and takes more memory. */
    public LoaderBuilder<T> shuffle(long seed, Window window) {
        input.requireStream("A shuffle window");
        input.window = window;
        return shuffle(seed);
    }

    /** Takes a dataset's indices from this sampler. */
    public LoaderBuilder<T> sampler(Sampler sampler) {
        input.requireDataset("A sampler");
        input.sampler = sampler;
        return this;
    }

    /** Takes a dataset's batches from this batch sampler, which replaces every other setting of order and size. */
    public LoaderBuilder<T> batchSampler(BatchSampler batchSampler) {
        input.requireDataset("A batch sampler");
        input.batchSampler = batchSampler;
        return this;
    }

    /** Sets the rows in a batch. The default is 32. */
    public LoaderBuilder<T> batchSize(int rows) {
        input.batchSize = FixedBatches.checkBatchSize(rows);
        return this;
    }

    /** Says whether an epoch's last rows make a short batch, as they do by default. */
    public LoaderBuilder<T> lastBatch(LastBatch lastBatch) {
        input.lastBatch = lastBatch;
        return this;
    }

    /**
     * Sets how long a stream's row may wait for its shuffle window and its batch to fill. After that it is delivered in a short batch.
     * The default is a second for a live source, and no limit for others. With {@link LastBatch#DROP}, batches stay full and only the
     * window is cut short.
     */
    public LoaderBuilder<T> maxWait(Duration maxWait) {
        input.requireStream("maxWait");
        input.maxWait = Regroup.checkMaxWait(maxWait);
        return this;
    }

    /**
     * Batches a stream's rows by length, in place of a batch size: rows times the longest length is at most
     * {@code maxTokens}. The length is the column's value, or the length of its list, array or string. For a dataset, use
     * {@link BatchSampler#buckets}.
     */
    public LoaderBuilder<T> buckets(String column, int maxTokens) {
        input.requireStream("buckets by a column");
        input.buckets = new Buckets(column, new TokenBudget(maxTokens));
        return this;
    }

    /** Reads only these rows of a dataset. A sampler's other indices are passed over. */
    public LoaderBuilder<T> only(IndexSet rows) {
        input.requireDataset("only");
        input.rows = input.rows == null ? IndexSet.copyOf(rows) : input.rows.intersection(rows);
        return this;
    }

    /** Leaves out these rows of a dataset. */
    public LoaderBuilder<T> except(IndexSet rows) {
        long size = input.requireDataset("except").size();
        input.rows = (input.rows == null ? IndexSet.range(0, size) : input.rows).difference(rows);
        return this;
    }

    /** Says that each rank has been given a different stream already, so that {@link Loaders#forRank} accepts it as it is. */
    public LoaderBuilder<T> alreadySharded() {
        input.requireStream("alreadySharded");
        input.alreadySharded = true;
        return this;
    }

    /** Replaces each row. */
    public <R> LoaderBuilder<R> map(RowFunction<? super T, ? extends R> function) {
        return add(RowOperator.of("map", Step.<T, R>map(function), Trait.USERS_CODE));
    }

    /** Like {@link #map}, for a function that is not thread-safe and remembers nothing of earlier rows. One thread calls it. */
    public <R> LoaderBuilder<R> mapOnOneThread(RowFunction<? super T, ? extends R> function) {
        Step<T, R> step = Step.map("mapOnOneThread", function);
        // A state is valid for either, so that one that mapSerially refuses can be resumed with this.
        return add(new RowOperator(
                "mapOnOneThread", "", "mapSerially", Set.of(Trait.USERS_CODE, Trait.SERIAL), epoch -> step));
    }

    /**
     * Like {@link #map}, for a function that remembers earlier rows: it gets one at a time, in the source's order. What it remembers is not
     * saved, so the loader refuses to resume in the middle of an epoch. {@link #mapWithState} resumes anywhere.
     */
    public <R> LoaderBuilder<R> mapSerially(RowFunction<? super T, ? extends R> function) {
        return add(RowOperator.of(
                "mapSerially", Step.<T, R>map(function), Trait.USERS_CODE, Trait.SERIAL, Trait.UNSAVED_MEMORY));
    }

    /**
     * Makes any number of rows from a stream's, by a step that remembers earlier ones and is saved with the position. Each file or
     * partition gets a new step from the supplier, and goes whole to one rank.
     */
    public <R> LoaderBuilder<R> mapWithState(Supplier<? extends StatefulStep<? super T, R>> steps) {
        input.requireStream("mapWithState");
        refuseAfterReplay("mapWithState");
        return add(new StatefulOperator<T, R>(requireNonNull(steps)));
    }

    /**
     * Joins each row's list of tokens into rows of exactly {@code length}, cutting documents where a row is full. No token is lost, and only the
     * last row of each file or partition is padded, with 0. It adds {@code <column>_segment}, which numbers a row's documents from 1 and is 0 in
     * padding, and {@code <column>_position}, which counts from 0 in each. Other columns are left out.
     */
    public LoaderBuilder<Row> pack(String column, int length) {
        return pack(column, length, PackOptions.DEFAULT);
    }

    /** Like {@link #pack(String, int)}, keeping documents whole or packing further columns. */
    public LoaderBuilder<Row> pack(String column, int length, PackOptions options) {
        return addOnTables(TableOperator.pack(column, length, options, collation), false);
    }

    /**
     * Makes a row of each key's latest {@code length} readings, once for every {@code stride} of them. The key stays one value, and every other
     * column gains a leading dimension. Files are read in order, and a key's windows go on from one to the next. In a topic, each key must keep
     * to one partition.
     */
    public LoaderBuilder<Row> windows(String keyColumn, int length, int stride) {
        return windows(keyColumn, length, stride, WindowOptions.DEFAULT);
    }

    /** Like {@link #windows(String, int, int)}, with a label to predict or a largest gap in time. */
    public LoaderBuilder<Row> windows(String keyColumn, int length, int stride, WindowOptions options) {
        refuse(
                options.splitsApart() && input.source == null,
                "keepingSplitsApart is for files and partitions, and a dataset has none");
        TableOperator step = TableOperator.windows(new WindowShape(keyColumn, length, stride, options), collation);
        if (!stacks.isEmpty()) {
            step = step.after(List.copyOf(stacks));
            rowSteps.subList(rowSteps.size() - (stacks.size() - batchMaps.size()), rowSteps.size())
                    .clear();
            batchMaps.clear();
            stacks.clear();
            hasBatchSteps = false;
        }
        return addOnTables(step, true);
    }

    /**
     * Mixes earlier rows into a stream, so that they make this share of it. {@link Origins#isReplayed} marks them, and a trainer leaves them out of
     * its metrics.
     */
    public LoaderBuilder<Row> replay(double share, ReplayOptions options) {
        input.requireStream("replay");
        return addOnTables(TableOperator.replay(share, options, collation), true);
    }

    /** Like {@link #map}, with randomness that depends only on the seed, the epoch and the row's origin, and where a sampler may draw a row twice, on the draw. It is therefore the same at any
     * parallelism or world size, after a resume, and in a replay.
     */
    public <R> LoaderBuilder<R> augment(long seed, RandomFunction<? super T, ? extends R> function) {
        long own = Seeds.mix(
                seed, rowSteps.stream().filter(step -> step.has(Trait.RANDOM)).count());
        return add(new RowOperator(
                "augment",
                "with seed " + seed,
                "augment with seed " + seed,
                Set.of(Trait.USERS_CODE, Trait.RANDOM),
                epoch -> Step.<T, R>augment(own, epoch, function)));
    }

    /** Keeps the rows that pass. The others count as done, so they do not hold back a commit. */
    public LoaderBuilder<T> filter(Predicate<? super T> test) {
        return add(RowOperator.of(
                "filter", Step.<T>filter(test), Trait.USERS_CODE, Trait.CHANGES_ROW_COUNT, Trait.KEEPS_COLUMNS));
    }

    /**
     * Keeps about this share of the rows, for validation. Build the training loader with {@link #exceptHeldOut} and the same share.
     * Rows are chosen by their origins, so they are the same in every epoch and on every machine.
     */
    public LoaderBuilder<T> onlyHeldOut(double share) {
        return holdOut(share, true);
    }

    /** Keeps the rows that {@link #onlyHeldOut} does not. */
    public LoaderBuilder<T> exceptHeldOut(double share) {
        return holdOut(share, false);
    }

    /** After such a step, one record is in several rows, or in other rows in each epoch, so it would be on both sides. */
    private LoaderBuilder<T> holdOut(double share, boolean held) {
        RowOperator step = RowDraws.holdOut(share, held);
        for (Operator earlier : rowSteps) {
            refuse(
                    earlier instanceof TableOperator,
                    "After " + earlier.name() + ", " + step.name() + " would let held-out data into training. "
                            + (earlier.name().equals(WindowShape.NAME)
                                    ? "Validate on other keys, chosen in a filter, or on later files"
                                    : "Put it before " + earlier.name()));
        }
        return add(step);
    }

    /** Replaces each row by any number of rows. */
    public <R> LoaderBuilder<R> flatMap(RowFunction<? super T, ? extends Iterable<? extends R>> function) {
        refuseAfterReplay("flatMap");
        return add(RowOperator.of("flatMap", Step.<T, R>flatMap(function), Trait.USERS_CODE, Trait.CHANGES_ROW_COUNT));
    }

    /** Pins a column's type, and leaves the others to be inferred. */
    public LoaderBuilder<T> columnType(String column, ColumnType type) {
        return collation(collation.withColumn(column, type));
    }

    /** Pins every column. A row with any other is an error, and a declared one that a row lacks is missing there. */
    public LoaderBuilder<T> schema(Schema schema) {
        return collation(collation.withSchema(schema));
    }

    /** Makes values that fit no typed column an error, where they would make an object column. */
    public LoaderBuilder<T> refuseObjects() {
        return collation(collation.withoutObjects());
    }

    /** Collates each batch's rows with this function, which returns columns as {@link Rows#of} takes them. */
    @SuppressWarnings("unchecked") // No row step can follow, so the rows are of type T.
    public LoaderBuilder<T> collate(RowFunction<List<T>, ? extends Map<String, ?>> function) {
        refuse(collate != null || hasBatchSteps, "collate must come once, and before the steps that work on batches");
        collate = rows -> function.apply((List<T>) rows);
        hasBatchSteps = true;
        return this;
    }

    /** Pads a column of arrays or lists in each batch, as {@link Rows#pad} does. */
    public LoaderBuilder<T> pad(String column, Padding padding) {
        return addBatchMap(rows -> rows.pad(column, padding).columns());
    }

    /**
     * Joins numeric columns into one of shape [rows, width], as {@link Rows#stack} does. Before {@link #windows}, that gives one of shape [rows,
     * length, width].
     */
    public LoaderBuilder<T> stack(String name, ElementType element, List<String> columns) {
        List<String> names = List.copyOf(columns);
        UnaryOperator<Rows> stack = rows -> rows.stack(name, element, names);
        boolean inColumns = input.source != null
                && input.source.schema().isPresent()
                && rowSteps.stream().allMatch(step -> step.has(Trait.KEEPS_COLUMNS))
                && collation.equals(Collation.INFERRED);
        boolean followsRows = !hasBatchSteps || !stacks.isEmpty();
        // Before the shuffle, a row is then one run of memory and not one value in each of many columns.
        boolean onRows = inColumns && collate == null && batchMaps.isEmpty();
        Operator step = onRows
                ? RowOperator.of("stack", RowSteps.onTables(stack), Trait.KEEPS_COLUMNS)
                : new BatchOperator(
                        "mapBatches",
                        Set.of(),
                        epoch -> rows -> stack.apply(rows).columns());
        (onRows ? rowSteps : batchMaps).add(step);
        hasBatchSteps = true;
        if (followsRows) {
            stacks.add(rows -> TableOperator.withNaNs(rows, element.isFloating() ? names : List.of())
                    .stack(name, element, names));
        }
        return this;
    }

    /** Replaces each collated batch by the columns that the function returns, as {@link Rows#of} takes them. */
    public LoaderBuilder<T> mapBatches(RowFunction<Rows, ? extends Map<String, ?>> function) {
        return addBatchMap(requireNonNull(function), Trait.USERS_CODE);
    }

    /** Like {@link #mapBatches}, with randomness that depends only on the seed, the epoch and the batch's first row. */
    public LoaderBuilder<T> augmentBatches(long seed, RandomFunction<Rows, ? extends Map<String, ?>> function) {
        return addToBatches(randomBatchStep(seed, () -> function, Set.of(Trait.USERS_CODE, Trait.RANDOM)));
    }

    /** Like {@link #augmentBatches}, for a function with state. Each epoch gets a new one, and gives it the batches in order. */
    public LoaderBuilder<T> augmentBatchesSerially(
            long seed, Supplier<? extends RandomFunction<Rows, ? extends Map<String, ?>>> functions) {
        return addToBatches(randomBatchStep(seed, functions, Set.of(Trait.USERS_CODE, Trait.RANDOM, Trait.SERIAL)));
    }

    /**
     * Runs the row steps so far over all the data now, and returns a builder over the results in memory. That is a dataset, so it is
     * shuffled as a whole. The settings of batching and speed carry over.
     */
    public LoaderBuilder<Row> cache() {
        return cached(Caching::inMemory);
    }

    /**
     * Like {@link #cache()}, in a memory-mapped file that later programs use again. It is filled anew if the files or offsets, the steps'
     * names or their results for the first rows have changed.
     *
     * @param version change it whenever you change anything else: a step's code, or data that only you can see
     */
    public LoaderBuilder<Row> cache(Path file, String version) {
        return cached(plan -> Caching.inFile(plan, file, version));
    }

    /** Says what to do with a row that cannot be decoded, loaded, transformed or collated. The default is to fail. */
    public LoaderBuilder<T> badRecords(BadRecords policy) {
        badRecords = requireNonNull(policy);
        return this;
    }

    /** Logs what the loader is waiting for once it has had no batch for this long. The default is 30 seconds. */
    public LoaderBuilder<T> warnIfStalledFor(Duration time) {
        if (time.toMillis() < 1 || time.toDays() > 1) {
            throw new IllegalArgumentException("warnIfStalledFor must be from a millisecond to a day, got " + time);
        }
        stallWarning = time;
        return this;
    }

    /** Sets the number of worker threads, which changes only speed. The default is one for each core. */
    public LoaderBuilder<T> parallelism(int threads) {
        parallelism = Pool.checkParallelism(threads);
        return this;
    }

    /** Sets how many finished batches may wait for the trainer, up to 64 MiB of them and within {@link #memory}. The default is 128. */
    public LoaderBuilder<T> prefetch(int batches) {
        if (batches < 1 || batches > MAX_PREFETCH) {
            throw new IllegalArgumentException(
                    "prefetch must be from 1 to " + MAX_PREFETCH + " batches, got " + batches);
        }
        prefetch = batches;
        prefetchBytes = OptionalLong.empty();
        return this;
    }

    /** Stops prefetching at whichever bound is reached first, whatever the {@link #memory}. */
    public LoaderBuilder<T> prefetch(int batches, long bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("prefetch must be at least 1 byte, got " + bytes);
        }
        prefetch(batches).prefetchBytes = OptionalLong.of(bytes);
        return this;
    }

    /**
     * Sets how many bytes the loader may read ahead of the trainer, over all its stages. This changes only speed. The default is a third
     * of what the heap has beyond 192 MiB, and at least 16 MiB. Even past it, each stage may hold one chunk or batch, and a shuffle its
     * current window.
     */
    public LoaderBuilder<T> memory(long bytes) {
        memory = MemoryBudget.check(bytes);
        return this;
    }

    /**
     * Lets prefetching run on into the next epoch, so that none begins with a wait. Set it if your dataset, sampler and functions
     * depend on nothing that you change between epochs. A loader that calls no code of yours does so anyway.
     */
    public LoaderBuilder<T> prefetchNextEpoch() {
        prefetchesEpochs = true;
        return this;
    }

    /** Runs on this system's dispatcher for blocking work, and leaves it running. By default a run has its own. */
    public LoaderBuilder<T> actorSystem(ActorSystem system) {
        this.system = system;
        return this;
    }

    /** Returns the loader. Nothing is read until it is opened. */
    public DataLoader build() {
        return new DataLoader(this);
    }

    Plan plan() {
        return new Plan(
                input.build(),
                List.copyOf(rowSteps),
                new CollateOperator(collation, collate, false),
                List.copyOf(batchMaps),
                null,
                badRecords,
                new Tuning(parallelism, prefetch, prefetchBytes, memory, prefetchesEpochs, stallWarning, system),
                null,
                List.of());
    }

    @SuppressWarnings("unchecked") // The type parameter only checks the caller's chain of steps.
    private <R> LoaderBuilder<R> add(Operator step) {
        refuse(hasBatchSteps, step.name() + " works on rows, so it must come before the steps that work on batches");
        rowSteps.add(step);
        return (LoaderBuilder<R>) this;
    }

    /** The types that are declared so far are those of the step's rows, and later ones those of what it makes. */
    private LoaderBuilder<Row> addOnTables(TableOperator step, boolean inOrder) {
        refuseAfterReplay(step.name());
        if (input.source != null && rowSteps.stream().allMatch(earlier -> earlier.has(Trait.KEEPS_COLUMNS))) {
            input.source.schema().ifPresent(known -> step.needs().forEach(known::positionOf));
        }
        LoaderBuilder<Row> builder = add(step);
        input.stream(inOrder);
        if (!step.has(Trait.REPLAYS)) {
            collation = new Collation(Schema.empty(), false, collation.objectsAllowed());
        }
        return builder;
    }

    private void refuseAfterReplay(String step) {
        refuse(
                rowSteps.stream().anyMatch(earlier -> earlier.has(Trait.REPLAYS)),
                step + " must come before replay, which counts and marks the final rows");
    }

    private LoaderBuilder<T> addBatchMap(RowFunction<Rows, ? extends Map<String, ?>> function, Trait... traits) {
        return addToBatches(new BatchOperator("mapBatches", Set.of(traits), epoch -> function));
    }

    private LoaderBuilder<T> addToBatches(Operator step) {
        batchMaps.add(step);
        stacks.clear();
        hasBatchSteps = true;
        return this;
    }

    private Operator randomBatchStep(
            long seed,
            Supplier<? extends RandomFunction<Rows, ? extends Map<String, ?>>> functions,
            Set<Trait> traits) {
        long own = Seeds.mix(seed, ~batchMaps.size());
        return new BatchOperator("augmentBatches", traits, epoch -> {
            var function = functions.get();
            return rows -> function.apply(
                    rows, RandomFunction.generator(own, epoch, rows.origins().get(0)));
        });
    }

    private LoaderBuilder<Row> cached(Function<Plan, Dataset<Row>> fill) {
        refuse(
                collate != null || !batchMaps.isEmpty(),
                "cache keeps rows, so it must come before the steps that work on batches");
        refuse(
                rowSteps.stream().anyMatch(step -> step.has(Trait.RANDOM)),
                "cache would keep one epoch's augmentation for all; put it before augment");
        refuseAfterReplay("cache");
        Plan all = plan();
        LoaderBuilder<Row> builder = new LoaderBuilder<>(input.over(fill.apply(all.with(input.inOrder()))));
        builder.parallelism = parallelism;
        builder.prefetch = prefetch;
        builder.prefetchBytes = prefetchBytes;
        builder.memory = memory;
        builder.prefetchesEpochs = prefetchesEpochs;
        builder.badRecords = badRecords;
        builder.stallWarning = stallWarning;
        builder.system = system;
        return builder;
    }

    private LoaderBuilder<T> collation(Collation changed) {
        refuse(
                hasBatchSteps && (collate == null || !batchMaps.isEmpty()),
                "Types are declared for collation, so they must come before the steps that work on batches");
        collation = changed;
        return this;
    }
}
