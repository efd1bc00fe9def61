package dev.millrace.gpu.internal.metrics;

import dev.millrace.rows.Origins;
import dev.millrace.streams.internal.ledger.Sequence;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Tells whether a batch's rows are new to the model: those of epoch 0, and then whatever a topic has gained. */
final class FirstPass {
    private final Map<String, Long> reached = new HashMap<>();
    /** Null if training was not followed from its start. */
    private @Nullable Map<String, Long> before = Map.of();

    private long epoch;

    /** The offsets that each split has reached, now and before this epoch. */
    record Saved(
            long epoch, Map<String, Long> reached, @Nullable Map<String, Long> before) {}

    boolean includes(long batchEpoch, Origins rows) {
        if (batchEpoch != epoch) {
            before = before == null || reached.isEmpty() ? null : new TreeMap<>(reached);
            epoch = batchEpoch;
        }
        Map<String, Long> earlier = before;
        if (earlier == null) {
            return epoch == 0;
        }
        boolean allNew = true;
        for (int row = 0; row < rows.size(); row++) {
            if (Sequence.isLaterPass(rows.split(row))) {
                allNew = false;
                continue;
            }
            String split = rows.split(row).name();
            allNew = allNew && (epoch == 0 || rows.offset(row) >= earlier.getOrDefault(split, 0L));
            if (rows.offset(row) >= reached.getOrDefault(split, 0L)) {
                reached.put(split, rows.offset(row) + 1);
            }
        }
        return allNew;
    }

    Saved save() {
        return new Saved(epoch, new TreeMap<>(reached), before);
    }

    void restore(Saved saved) {
        epoch = saved.epoch;
        reached.putAll(saved.reached);
        before = saved.before;
    }
}
