package dev.millrace.kafka;

import dev.millrace.rows.Split;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides where each partition's reading starts, and refuses a position whose records are gone. */
final class Positions {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);

    private Positions() {}

    static List<PartitionRange> resolve(
            KafkaSettings settings, Cluster cluster, List<Partition> partitions, Ledger ledger) {
        List<Split> known = ledger.splits();
        checkNotRecreated(settings, partitions, known, ledger);
        List<PartitionRange> ranges = new ArrayList<>();
        for (Partition partition : partitions) {
            // A model with no checkpoint has learned nothing, whatever its group has committed.
            long fresh = ledger.holdsCommits() ? partition.chosen() : partition.start();
            // A partition that a saved position lacks is newer than it.
            long start = ledger.begin(partition.split(), known.isEmpty() ? fresh : partition.earliest());
            if (start < partition.earliest()) {
                if (!cluster.isOnlyCompacted(partition.id().topic())) {
                    lost(
                            settings,
                            "%s: offsets %d to %d were deleted before they were trained"
                                    .formatted(partition, start, partition.earliest() - 1));
                }
                ledger.skipTo(partition.split(), partition.earliest());
            }
            long end = Math.min(
                    settings.untilEnd() ? partition.latest() : Long.MAX_VALUE, ledger.settledFrom(partition.split()));
            ranges.add(
                    new PartitionRange(partition.id(), partition.split(), ledger.safeOffset(partition.split()), end));
        }
        return ranges;
    }

    private static void checkNotRecreated(
            KafkaSettings settings, List<Partition> partitions, List<Split> known, Ledger ledger) {
        Map<TopicPartition, Split> now = partitions.stream().collect(Collectors.toMap(Partition::id, Partition::split));
        for (Split saved : known) {
            TopicPartition id = Partition.idOf(saved).orElse(null);
            if (id != null && now.containsKey(id) && !saved.equals(now.get(id))) {
                lost(
                        settings,
                        "topic %s was deleted and created again: what the old partition %d had from offset %d on was never trained"
                                .formatted(id.topic(), id.partition(), ledger.safeOffset(saved)));
                ledger.forget(saved);
            }
        }
    }

    private static void lost(KafkaSettings settings, String what) {
        if (!settings.allowDataLoss()) {
            throw new SourceException(what + ". To go on from the earliest record that is left, set allowDataLoss()");
        }
        LOG.warn("{}; going on from the earliest record that is left", what);
    }
}
