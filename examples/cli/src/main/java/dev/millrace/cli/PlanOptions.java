package dev.millrace.cli;

import dev.millrace.features.Encoding;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What {@code train} predicts, and from which columns. */
final class PlanOptions {
    private static final int CODED_VALUES = 1 << 20;
    private static final int BUCKETS = 256;
    private static final int ONE_HOT_VALUES = 1000;

    enum Kind {
        IDS,
        CODES,
        NUMBER,
        ONE_HOT,
        HASHED,
        WORDS,
        TIME;

        Encoding encoding() {
            return switch (this) {
                case IDS -> Encoding.ids();
                case CODES -> Encoding.codes(CODED_VALUES);
                case NUMBER -> Encoding.standardized();
                case ONE_HOT -> Encoding.oneHot(ONE_HOT_VALUES);
                case HASHED -> Encoding.hashed(BUCKETS);
                case WORDS -> Encoding.words(BUCKETS);
                case TIME -> Encoding.time();
            };
        }
    }

    @Option(names = "--label", required = true, paramLabel = "COL", description = "The column to predict.")
    String label = "";

    @Option(names = "--classes", paramLabel = "N", description = "The number of classes. Default: as the rows show.")
    @Nullable
    Integer classes;

    @Option(
            names = "--class-names",
            split = ",",
            paramLabel = "NAME",
            description = "The classes in order. Of two, the second is the positive one.")
    List<String> names = new ArrayList<>();

    @Option(names = "--regression", description = "Take the label for a quantity.")
    boolean regression;

    @Option(names = "--drop", split = ",", paramLabel = "COL", description = "Leave a column out of the features.")
    List<String> dropped = new ArrayList<>();

    @Option(
            names = "--encode",
            paramLabel = "COL=KIND",
            description = "Overrule a choice: ids, number, one-hot, hashed, words or time, or codes for a module.")
    Map<String, Kind> encodings = new LinkedHashMap<>();

    @Option(names = "--weight", paramLabel = "COL", description = "The column that says how much each row counts.")
    @Nullable
    String weight;

    @Option(
            names = "--keep-negatives",
            paramLabel = "SHARE",
            description = "Train on only this share of the first of two classes. Probabilities stay calibrated.")
    @Nullable
    Double negatives;

    FeaturePlan plan() {
        if (Collections.frequency(List.of(regression, classes != null, !names.isEmpty()), true) > 1) {
            throw new IllegalArgumentException("Give only one of --classes, --class-names and --regression");
        }
        FeaturePlan plan = FeaturePlan.predicting(label).drop(dropped.toArray(String[]::new));
        for (Map.Entry<String, Kind> column : encodings.entrySet()) {
            plan = plan.with(column.getKey(), column.getValue().encoding());
        }
        plan = weight == null ? plan : plan.weightedBy(weight);
        return regression
                ? plan.regression()
                : !names.isEmpty() ? plan.classes(names) : classes == null ? plan : plan.classes(classes);
    }

    Features sampled(Features fitted) {
        return negatives == null ? fitted : fitted.keepingNegatives(negatives);
    }

    /** A folder goes on with the features that it was started with, so an option that asks for others must not pass in silence. */
    Features check(Features saved, String folder) {
        List<String> undropped =
                dropped.stream().filter(saved.columns()::contains).toList();
        List<String> otherwise = encodings.keySet().stream()
                .filter(name -> !saved.columns().contains(name)
                        || saved.idColumns().contains(name) != (encodings.get(name) == Kind.IDS))
                .toList();
        if (!saved.labelColumn().equals(label)
                || (classes != null && saved.classCount() != classes)
                || (!names.isEmpty() && !saved.classNames().equals(names))
                || (regression && saved.classCount() > 0)
                || !undropped.isEmpty()
                || !otherwise.isEmpty()
                || (weight != null && !saved.weightColumn().equals(Optional.of(weight)))
                || (negatives != null && saved.keptNegatives() != negatives)) {
            throw new IllegalArgumentException(
                    "%s was started with --label %s %s%s%s%s%s; delete it, or give this task a folder of its own"
                            .formatted(
                                    folder,
                                    saved.labelColumn(),
                                    saved.classCount() > 0 ? "--classes " + saved.classCount() : "--regression",
                                    saved.weightColumn()
                                            .map(name -> " --weight " + name)
                                            .orElse(""),
                                    saved.keptNegatives() < 1 ? " --keep-negatives " + saved.keptNegatives() : "",
                                    undropped.isEmpty() ? "" : ", and without dropping " + undropped,
                                    otherwise.isEmpty() ? "" : ", and with other encodings of " + otherwise));
        }
        return saved;
    }
}
