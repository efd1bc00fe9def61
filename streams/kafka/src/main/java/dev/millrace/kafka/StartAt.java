package dev.millrace.kafka;

import java.time.Instant;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Where a source starts when it has neither a saved state nor a commit. Partitions that appear later start at their earliest. */
public final class StartAt {
    private static final StartAt EARLIEST = new StartAt(OffsetSpec.earliest(), Map.of());

    private final OffsetSpec spec;
    private final Map<TopicPartition, Long> offsets;

    private StartAt(OffsetSpec spec, Map<TopicPartition, Long> offsets) {
        this.spec = spec;
        this.offsets = offsets;
    }

    /** At each partition's oldest record. This is the default. */
    public static StartAt earliest() {
        return EARLIEST;
    }

    /** After the records that are there when the run is opened. */
    public static StartAt latest() {
        return new StartAt(OffsetSpec.latest(), Map.of());
    }

    /** At each partition's first record whose timestamp is this or later. */
    public static StartAt time(Instant time) {
        return new StartAt(OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli())), Map.of());
    }

    /** At these offsets, and at the earliest in other partitions. */
    public static StartAt offsets(Map<TopicPartition, Long> offsets) {
        if (offsets.values().stream().anyMatch(offset -> offset < 0)) {
            throw new IllegalArgumentException("offsets must not be negative, got " + offsets);
        }
        return new StartAt(EARLIEST.spec, Map.copyOf(offsets));
    }

    /** Returns where a partition starts that has no offset of its own. */
    public OffsetSpec spec() {
        return spec;
    }

    /** Returns the partitions that have an offset of their own. */
    public Map<TopicPartition, Long> offsets() {
        return offsets;
    }
}
