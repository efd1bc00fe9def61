package dev.millrace.gpu.internal.train;

import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.Extremes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the rows of a batch that a step fails on, by trying halves.
 *
 * <p>Each trial repeats its rows up to the batch's size, so that a model that needs that size, or more than one row, blames no row for it.
 */
final class Culprits {
    private static final int SAMPLED_ROWS = 8;

    private final TrainerSettings settings;
    private final BatchOnDevice batch;
    private final long step;
    private final Trial trial;

    /** Takes a step that changes nothing, and in which no gradient may pass {@code largest}. */
    @FunctionalInterface
    interface Trial {
        Optional<Fault> on(BatchOnDevice rows, double largest);
    }

    /** What is wrong with a row, besides that the model fails on it. */
    enum Evidence {
        VALUES,
        SHAPE,
        EXTREME,
        NONE
    }

    record Culprit(DataException failure, Evidence evidence) {}

    private record Oddity(Evidence evidence, String what) {}

    Culprits(TrainerSettings settings, BatchOnDevice batch, long step, Trial trial) {
        this.settings = settings;
        this.batch = batch;
        this.step = step;
        this.trial = trial;
    }

    int rows() {
        return batch.size();
    }

    boolean takes(Rows rows, double largest) {
        return tryRows(rows, largest).isEmpty();
    }

    /** For a model that has learned nothing yet. */
    boolean isModelSound() {
        List<Rows> sampled = sampled();
        // With only a row or two, none may pass. It is then enough that there is plainly something wrong with them.
        return sampled.stream().anyMatch(row -> takes(row, Double.MAX_VALUE))
                || (sampled.size() < SAMPLED_ROWS
                        && sampled.stream()
                                .allMatch(row -> tryRows(row, Double.MAX_VALUE)
                                        .filter(fault -> fault.stage == Fault.Stage.VALUES
                                                || oddity(row, fault).isPresent())
                                        .isPresent()));
    }

    /** Returns the median norm of the gradients of some single rows. */
    double usualGradient() {
        double[] norms = sampled().stream()
                .mapToDouble(row -> tryRows(row, 0).map(fault -> fault.gradient).orElse(0.0))
                .filter(Double::isFinite)
                .sorted()
                .toArray();
        return norms.length == 0 ? 0 : norms[(norms.length - 1) / 2];
    }

    private List<Rows> sampled() {
        Rows rows = batch.rows();
        return IntStream.range(0, SAMPLED_ROWS)
                .map(i -> (int) ((long) i * rows.size() / SAMPLED_ROWS))
                .distinct()
                .mapToObj(row -> rows.subList(row, row + 1))
                .toList();
    }

    List<Culprit> search() {
        return search(batch.rows());
    }

    private List<Culprit> search(Rows rows) {
        Fault fault = tryRows(rows, Double.MAX_VALUE).orElse(null);
        if (fault == null) {
            return List.of();
        }
        if (rows.size() == 1) {
            return List.of(culprit(rows, fault));
        }
        List<Culprit> found = new ArrayList<>(search(rows.subList(0, rows.size() / 2)));
        found.addAll(search(rows.subList(rows.size() / 2, rows.size())));
        // Batch norm fails on an outlier only among other rows.
        return !found.isEmpty()
                ? found
                : IntStream.range(0, rows.size())
                        .mapToObj(row -> rows.subList(row, row + 1))
                        .filter(row -> oddity(row, fault).isPresent())
                        .map(row -> culprit(row, fault))
                        .toList();
    }

    private Optional<Fault> tryRows(Rows rows, double largest) {
        int[] repeated =
                IntStream.range(0, batch.size()).map(i -> i % rows.size()).toArray();
        return batch.withRows(rows.select(repeated), part -> trial.on(part, largest));
    }

    private Culprit culprit(Rows row, Fault fault) {
        Optional<Oddity> oddity = oddity(row, fault);
        return new Culprit(
                new DataException(
                        row.origins().get(0),
                        "%s at step %d, because of this row%s"
                                .formatted(
                                        fault.getMessage(),
                                        step,
                                        oddity.map(odd -> ": " + odd.what).orElse("")),
                        fault.getCause()),
                fault.stage == Fault.Stage.VALUES
                        ? Evidence.VALUES
                        : oddity.map(Oddity::evidence).orElse(Evidence.NONE));
    }

    /** A shape counts only if the model threw, since one that takes rows of any length meets new shapes all the time. */
    private Optional<Oddity> oddity(Rows row, Fault fault) {
        return settings.arrays()
                .flatMap(array -> settings.options().columnOf(array).sources.stream())
                .map(name -> extremeIn(row.column(name))
                        .map(number -> new Oddity(Evidence.EXTREME, "column \"" + name + "\" holds " + number)))
                .flatMap(Optional::stream)
                .findFirst()
                .or(() -> batch.withRows(
                        row,
                        one -> settings.inputs().stream()
                                .filter(name -> fault.getCause() != null && one.hasUnusualShape(name))
                                .findFirst()
                                .map(name -> new Oddity(
                                        Evidence.SHAPE,
                                        "\"" + name + "\" has the shape "
                                                + one.get(name).getShape().slice(1)))));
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
