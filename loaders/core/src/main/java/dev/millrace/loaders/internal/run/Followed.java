package dev.millrace.loaders.internal.run;

import dev.millrace.features.Features;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.loaders.internal.state.StartFile;
import dev.millrace.rows.OffsetRange;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What checkpoints need of the run that they follow, of one loader or of several. */
public interface Followed {
    /**
     * Makes commits wait for {@link #commit}, and keeps the start of a source that begins at "now" in a folder.
     *
     * @param emptied is told of batches that lose every row, if a replay needs them
     * @return the files that it may write
     */
    List<StartFile> begin(Path folder, Runnable onceStartIsWritten, Consumer<DeliveredBatch> emptied);

    @Nullable
    Features features();

    default List<OffsetRange> skipped() {
        return List.of();
    }

    /** Returns the position after a batch's step, or nothing if it is from another run. */
    Optional<Supplier<LoaderState>> stateAfter(Batch batch);

    LoaderState state();

    LoaderState stateAtStart();

    /** Returns what the journal has of a batch. */
    Delivery deliveryOf(DeliveredBatch batch);

    void commit(LoaderState saved);

    /** The run of one loader. {@code number} is 0, unless it is one of several. */
    record One(OpenRun run, int number) implements Followed {
        @Override
        public List<StartFile> begin(Path folder, Runnable onceStartIsWritten, Consumer<DeliveredBatch> emptied) {
            run.positions().holdCommits();
            StartFile start = StartFile.in(folder, number);
            run.positions().keepStartIn(start, onceStartIsWritten);
            if (!run.plan().collate().growingCategories().isEmpty()) {
                run.onEmptied(emptied);
            }
            return List.of(start);
        }

        @Override
        public @Nullable Features features() {
            return run.plan().features();
        }

        @Override
        public Optional<Supplier<LoaderState>> stateAfter(Batch batch) {
            if (!run.owns(batch)) {
                return Optional.empty();
            }
            Supplier<RunPosition> position = DeliveredBatch.of(batch).epoch.promiseAfter(DeliveredBatch.of(batch));
            return Optional.of(() -> run.positions().stateOf(position.get()));
        }

        @Override
        public LoaderState state() {
            return run.state();
        }

        @Override
        public List<OffsetRange> skipped() {
            return run.plan().skipped();
        }

        @Override
        public LoaderState stateAtStart() {
            return run.positions().stateAtStart();
        }

        @Override
        public Delivery deliveryOf(DeliveredBatch batch) {
            return batch.delivery;
        }

        @Override
        public void commit(LoaderState saved) {
            run.positions().commit(saved);
        }
    }
}
