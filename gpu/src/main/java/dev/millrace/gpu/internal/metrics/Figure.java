package dev.millrace.gpu.internal.metrics;

import dev.millrace.features.Drift;
import dev.millrace.gpu.TrainerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One number of a trainer's status.
 *
 * @param tag what {@code of} is, such as a column; empty if the name says all
 * @param counts whether it only ever grows
 */
public record Figure(String name, String tag, String of, boolean counts, double value) {
    private Figure(String name, boolean counts, double value) {
        this(name, "", "", counts, value);
    }

    public List<Object> key() {
        return List.of(name, of);
    }

    public static List<Figure> allOf(TrainerStatus status) {
        List<Figure> all = new ArrayList<>(List.of(
                new Figure("steps", true, (double) status.steps()),
                new Figure("rows", true, (double) status.rows()),
                new Figure("gate.published", true, (double) status.snapshots().published()),
                new Figure("gate.refused", true, (double) status.snapshots().refused()),
                new Figure("gate.closed", false, status.snapshots().objection().isPresent() ? 1 : 0)));
        status.metrics().forEach((name, value) -> all.add(new Figure("recent", "metric", name, false, value)));
        status.lag().ifPresent(lag -> all.add(new Figure("lag", false, (double) lag)));
        status.checkpointed()
                .ifPresent(time -> all.add(new Figure(
                        "checkpoint.age.seconds",
                        false,
                        Duration.between(time, Instant.now()).toMillis() / 1e3)));
        for (Drift drift : status.drift()) {
            Map.of(
                            "distance",
                            drift.distance(),
                            "missing",
                            drift.missing(),
                            "unseen",
                            drift.unseen(),
                            "alarm",
                            drift.finding().isPresent() ? 1.0 : 0.0)
                    .forEach((name, value) ->
                            all.add(new Figure("drift." + name, "column", drift.column(), false, value)));
        }
        return all;
    }
}
