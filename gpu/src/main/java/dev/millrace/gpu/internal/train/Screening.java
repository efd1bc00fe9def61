package dev.millrace.gpu.internal.train;

import static dev.millrace.gpu.internal.train.Fault.Stage.VALUES;

import ai.djl.ndarray.NDList;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.ColumnCopy;
import dev.millrace.gpu.internal.device.Form;
import dev.millrace.gpu.internal.djl.LabelRange;

/** Looks on the host for values that no model can learn from. */
record Screening(TrainerSettings settings) {
    void checkNumbers(BatchOnDevice batch) throws Fault {
        if (batch.extremes().hasTooLarge) {
            throw new Fault(VALUES, "A number is too large to learn from", null);
        }
        String weights = settings.weights();
        for (double weight : weights == null
                ? new double[0]
                : batch.onHost(settings.options().columnOf(weights))) {
            if (!(weight >= 0)) {
                throw new Fault(
                        VALUES, "The weight %s in \"%s\" is not a number from 0 up".formatted(weight, weights), null);
            }
        }
    }

    void checkLabels(BatchOnDevice batch, NDList labels, NDList predictions) throws Fault {
        for (LabelRange range : LabelRange.of(settings.config().getLossFunction(), labels, predictions)) {
            checkLabels(batch, range);
        }
    }

    private void checkLabels(BatchOnDevice batch, LabelRange range) throws Fault {
        ColumnCopy how = settings.options().columnOf(range.array());
        if (!settings.labels().contains(range.array())
                || !how.name.equals(range.array())
                || how.form instanceof Form.Coo) {
            return;
        }
        for (double label : batch.onHost(how)) {
            if (!range.contains(label)) {
                throw new Fault(
                        VALUES,
                        "The label %s in \"%s\" is not %s"
                                .formatted(
                                        label == Math.rint(label) ? (Object) (long) label : (Object) label,
                                        how.name,
                                        range),
                        null);
            }
        }
    }
}
