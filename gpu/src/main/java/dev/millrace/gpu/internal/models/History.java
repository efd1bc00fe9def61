package dev.millrace.gpu.internal.models;

import ai.djl.Model;
import dev.millrace.features.Features;
import java.util.UUID;

/** What a model has been through, kept in its properties so that it outlives any one trainer. */
public record History(Model model) {
    /** The lineage of whatever was stored in format 1, which has none. */
    public static final String UNKNOWN_LINEAGE = "unknown";

    private static final String LINEAGE = "millrace.lineage";
    private static final String FEATURES = "millrace.features";
    private static final String EPOCHS = "millrace.epochs";
    private static final String STEPS = "millrace.steps";

    /** Returns a name that the model shares with its checkpoints and snapshots, and with any model loaded from those. */
    public String lineage() {
        if (model.getProperty(LINEAGE) == null) {
            descendsFrom(UUID.randomUUID().toString());
        }
        return model.getProperty(LINEAGE);
    }

    public void descendsFrom(String lineage) {
        model.setProperty(LINEAGE, lineage);
    }

    public void learnsFrom(Features features) {
        model.setProperty(FEATURES, fingerprint(features));
    }

    /** Other features may have the same width, and then nothing else would fail. */
    public void checkTakes(Features features) {
        String learned = model.getProperty(FEATURES);
        if (learned != null && !learned.equals(fingerprint(features))) {
            throw new IllegalArgumentException(
                    "This model was trained with other features. Use the saved features, from Checkpoints.featuresIn or TableModel.load, and do not fit again");
        }
    }

    /** Returns the epochs that {@code fit} has begun. */
    public long epochs() {
        return Long.parseLong(model.getProperty(EPOCHS, "0"));
    }

    public long steps() {
        return Long.parseLong(model.getProperty(STEPS, "0"));
    }

    public void countEpoch() {
        model.setProperty(EPOCHS, Long.toString(epochs() + 1));
    }

    public void countStep() {
        model.setProperty(STEPS, Long.toString(steps() + 1));
    }

    private static String fingerprint(Features features) {
        return Integer.toHexString(features.hashCode());
    }
}
