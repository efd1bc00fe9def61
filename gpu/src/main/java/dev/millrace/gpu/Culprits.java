package dev.millrace.gpu;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a batch that a step fails on, by trying halves. A row is blamed only if the model takes other rows, since a model
 * that has diverged must not have a whole topic skipped.
 *
 * <p>Each trial repeats its rows up to the batch's size, so that a model that needs that size, or more than one row, blames no row for it.
 */
final class Culprits {
    private static final int SAMPLED_ROWS = 8;

    private final TrainerSettings settings;
    private final DeviceBatch batch;
    private final long step;
    private final Function<DeviceBatch, Optional<Fault>> trial;
    private final List<DataException> found = new ArrayList<>();

    private Culprits(
            TrainerSettings settings, DeviceBatch batch, long step, Function<DeviceBatch, Optional<Fault>> trial) {
        this.settings = settings;
        this.batch = batch;
        this.step = step;
        this.trial = trial;
    }

    /** {@code learned} are the rows of an earlier step, if this run has had one. */
    static List<DataException> in(
            TrainerSettings settings,
            DeviceBatch batch,
            @Nullable Rows learned,
            long step,
            Function<DeviceBatch, Optional<Fault>> trial) {
        Culprits culprits = new Culprits(settings, batch, step, trial);
        if (learned != null ? culprits.tryRows(learned).isEmpty() : culprits.isModelSound()) {
            culprits.search(batch.rows());
        }
        return culprits.found;
    }

    private boolean isModelSound() {
        Rows rows = batch.rows();
        List<Rows> sampled = IntStream.range(0, SAMPLED_ROWS)
                .map(i -> (int) ((long) i * rows.size() / SAMPLED_ROWS))
                .distinct()
                .mapToObj(row -> rows.subList(row, row + 1))
                .toList();
        // With only a row or two, none may pass. It is then enough that there is plainly something wrong with them.
        return sampled.stream().anyMatch(row -> tryRows(row).isEmpty())
                || (sampled.size() < SAMPLED_ROWS
                        && sampled.stream()
                                .allMatch(row -> oddity(row).isPresent()
                                        || tryRows(row)
                                                .filter(fault -> fault.stage == Fault.Stage.VALUES)
                                                .isPresent()));
    }

    private void search(Rows rows) {
        Fault fault = tryRows(rows).orElse(null);
        if (fault == null) {
            return;
        }
        if (rows.size() == 1) {
            blame(rows, fault);
            return;
        }
        int before = found.size();
        search(rows.subList(0, rows.size() / 2));
        search(rows.subList(rows.size() / 2, rows.size()));
        if (found.size() == before) { // Batch norm fails on an outlier only among other rows.
            IntStream.range(0, rows.size())
                    .mapToObj(row -> rows.subList(row, row + 1))
                    .filter(row -> oddity(row).isPresent())
                    .forEach(row -> blame(row, fault));
        }
    }

    private Optional<Fault> tryRows(Rows rows) {
        int[] repeated =
                IntStream.range(0, batch.size()).map(i -> i % rows.size()).toArray();
        return batch.withRows(rows.select(repeated), trial);
    }

    private void blame(Rows row, Fault fault) {
        found.add(new DataException(
                row.origins().get(0),
                "%s at step %d, because of this row%s"
                        .formatted(
                                fault.getMessage(),
                                step,
                                oddity(row).map(what -> ": " + what).orElse("")),
                fault.getCause()));
    }

    private Optional<String> oddity(Rows row) {
        return settings.arrays()
                .flatMap(array -> settings.options().columnOf(array).sources.stream())
                .map(name -> extremeIn(row.column(name)).map(number -> "column \"" + name + "\" holds " + number))
                .flatMap(Optional::stream)
                .findFirst()
                .or(() -> batch.withRows(
                        row,
                        one -> settings.inputs().stream()
                                .filter(one::hasUnusualShape)
                                .findFirst()
                                .map(name -> "\"" + name + "\" has the shape "
                                        + one.get(name).getShape().slice(1))));
    }

    private static Optional<String> extremeIn(Column column) {
        try {
            return Arrays.stream(column.toTensor().toDoubleArray())
                    .filter(Extremes::isExtreme)
                    .mapToObj(number ->
                            Shown.value(Float.isFinite((float) number) ? (Object) (float) number : (Object) number))
                    .findFirst();
        } catch (DataException e) {
            return Optional.empty(); // A missing value, which the column's form fills in.
        }
    }
}
