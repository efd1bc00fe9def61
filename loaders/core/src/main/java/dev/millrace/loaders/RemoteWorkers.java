package dev.millrace.loaders;

import dev.millrace.Internal;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.ChunkWire;
import dev.millrace.streams.Step;
import java.util.Map;

/** Where a loader's tasks run if not on its own threads. {@code millrace-cluster} implements it. */
@Internal
public interface RemoteWorkers {
    /** Returns the most tasks that a run has out at once. */
    int tasksInFlight();

    /** Has some {@link Tasks#run} do this task, again elsewhere if need be, and waits for the result. Many threads call it. */
    byte[] execute(byte[] task) throws InterruptedException;

    /** Says what tasks are waiting for. */
    String waitingFor();

    /** The worker's side of a loader: loading, row steps, and for a dataset, collation. It opens no source. */
    final class Tasks {
        private final Settings settings;
        private final Collator collator;

        /** Throws if the loader has a step that cannot run elsewhere. */
        public Tasks(DataLoader loader) {
            settings = loader.settings;
            Transforms transforms = settings.transforms();
            if (transforms.rowSteps().stream().anyMatch(Transforms.RowStep::serial)
                    || (transforms.collate() != null && settings.input() instanceof Input.Streamed)) {
                throw new IllegalArgumentException(
                        "mapSerially, and a stream's own collate function, need the trainer's Java objects and cannot run on workers");
            }
            // Codes are given in batch order, so by the trainer.
            Map<String, ColumnType> types = transforms.collation().declared().toMap();
            transforms.growingCategories().forEach(name -> types.put(name, ColumnType.NULL));
            collator = new Collator(new Collation(
                    Schema.of(types),
                    transforms.collation().closed(),
                    transforms.collation().objectsAllowed()));
        }

        /** Describes the work, as far as it can be told without comparing code. */
        public String identity() {
            return (settings.input() instanceof Input.Indexed input
                            ? input.dataset().identity()
                            : "a stream") + ", steps "
                    + settings.transforms().describeRowSteps()
                    + (settings.transforms().collate() == null ? "" : " and collate") + ", types "
                    + Resume.describe(settings.transforms().collation().declared());
        }

        /** Any number of threads may call it. */
        public byte[] run(byte[] task) {
            return ChunkWire.run(task, this::step);
        }

        private Step<Object, ?> step(long epoch) {
            Step<Object, Object> rowSteps = settings.transforms().rowSteps().stream()
                    .map(step -> step.ofEpoch().apply(epoch))
                    .reduce(Step.identity(), Step::andThen);
            if (!(settings.input() instanceof Input.Indexed input)) {
                return rowSteps.andThen(ChunkWire.collatingEach(collator));
            }
            var collate = settings.transforms().collate();
            return Datasets.loading(input.dataset())
                    .ofEpoch()
                    .apply(epoch)
                    .andThen(rowSteps)
                    .andThen(collate == null ? Step.collate(collator) : Step.collate(collator, collate));
        }
    }
}
