package dev.millrace.loaders;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.loaders.internal.checkpoint.FailedSteps;
import dev.millrace.loaders.internal.checkpoint.JournalFetches;
import dev.millrace.loaders.internal.checkpoint.JournalSegment;
import dev.millrace.loaders.internal.checkpoint.RecordedStep;
import dev.millrace.loaders.internal.checkpoint.Skips;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.loaders.internal.run.Positions;
import dev.millrace.loaders.internal.state.SavedState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NoSuchElementException;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The record, in a checkpoint folder, of which rows made each training step. Replaying reads those rows again from the source
 * and puts them through the loader's steps, so it needs the source to still have them.
 *
 * <p>Reading takes no lock. Opening the folder for training cuts the journal back to the latest checkpoint, but a step
 * that {@linkplain Checkpoints#fail failed} is kept.
 */
public final class Journal {
    private final Path folder;

    private Journal(Path folder) {
        this.folder = folder;
    }

    /** Returns the journal of a checkpoint folder. */
    public static Journal in(Path folder) {
        return new Journal(folder);
    }

    /**
     * Returns the steps from {@code first} to {@code last}, reading them a segment at a time.
     *
     * @throws IllegalArgumentException on reaching a step that the journal does not have
     */
    public Iterable<JournalStep> steps(long first, long last) {
        return () -> StreamSupport.stream(recorded(first, last).spliterator(), false)
                .map(JournalStep.class::cast)
                .iterator();
    }

    private Iterable<RecordedStep> recorded(long first, long last) {
        return () -> new Iterator<>() {
            private final Deque<RecordedStep> read = new ArrayDeque<>();
            private long next = first;

            @Override
            public boolean hasNext() {
                return next <= last;
            }

            @Override
            public RecordedStep next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                if (read.isEmpty()) {
                    read.addAll(segmentFrom(next, last));
                }
                next++;
                return read.remove();
            }
        };
    }

    /**
     * Returns the batches of one step, row for row. There are several if gradients were accumulated. For a step that failed, they are
     * those of the failure until training has got that far again.
     */
    public List<Batch> batches(DataLoader loader, long step) {
        Path failed = FailedSteps.folderOf(folder, step);
        if (Files.isDirectory(failed) && readFrom(step, step, new ArrayList<>()) != null) {
            return in(failed).batches(loader, step);
        }
        Checkpoint before = null;
        // A category's code and a step's state depend on every batch before, so those are replayed too.
        Plan plan = Blueprint.planOf(loader);
        boolean growing = !plan.collate().growingCategories().isEmpty() || plan.has(Operator.Trait.SAVED_MEMORY);
        if (growing) {
            for (Path file : Checkpoints.list(folder)) {
                Checkpoint checkpoint = Checkpoint.open(file);
                before = checkpoint.step() < step ? checkpoint : before;
            }
        }
        int count = steps(step, step).iterator().next().batches().size();
        Deque<Batch> last = new ArrayDeque<>();
        try (Run run = before != null
                ? replay(loader, before, step)
                : replay(loader, Positions.Start.atEpoch(0), growing ? 1 : step, step)) {
            for (Batch batch : run) {
                last.add(batch);
                if (last.size() > count) {
                    last.remove();
                }
            }
        }
        return List.copyOf(last);
    }

    /** Returns a run whose loop gives the batches of the steps after a checkpoint, up to {@code lastStep}. It commits nothing. */
    public Run replay(DataLoader loader, Checkpoint from, long lastStep) {
        from.checkFeatures(Blueprint.planOf(loader).features());
        return replay(loader, identity -> SavedState.of(from.state()).position, from.step() + 1, lastStep);
    }

    private Run replay(DataLoader loader, Positions.Start start, long first, long last) {
        Plan given = Blueprint.planOf(loader);
        // The journal has only rows that were trained. A step with state also goes through those between them.
        Plan plan = given.has(Operator.Trait.SAVED_MEMORY) ? given.skipping(new Skips(folder).at(last)) : given;
        plan.requireSavedMemory("replay");
        return new OpenRun(plan, start, () -> new JournalFetches(recorded(first, last)));
    }

    private List<RecordedStep> segmentFrom(long first, long last) {
        List<RecordedStep> steps = new ArrayList<>();
        String absence = readFrom(first, last, steps);
        if (absence != null) {
            throw new IllegalArgumentException("The journal in " + folder + " has no step " + first + "; " + absence);
        }
        return steps;
    }

    /** Adds the steps that are in the same segment as the first. If there is none, returns why. */
    private @Nullable String readFrom(long first, long last, List<RecordedStep> steps) {
        NavigableMap<Long, Path> segments = JournalSegment.FILES.in(folder);
        Map.Entry<Long, Path> segment = segments.floorEntry(first);
        String absence = "training did not get there, or was restored to before it";
        if (segment == null) {
            return segments.isEmpty() ? absence : "it starts at " + segments.firstKey();
        }
        try {
            String damage = JournalSegment.read(segment.getValue(), segment.getKey(), last, steps::add)
                    .damage();
            steps.removeIf(step -> step.number() < first);
            return steps.isEmpty() ? requireNonNullElse(damage, absence) : null;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the journal in " + folder + ": " + e, e);
        }
    }
}
