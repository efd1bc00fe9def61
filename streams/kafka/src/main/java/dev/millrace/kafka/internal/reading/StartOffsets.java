package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Decides where each partition's reading starts, and refuses a position whose records are gone. */
final class StartOffsets {
    private StartOffsets() {}

    /** {@code fresh} says that the partitions were looked up after the ledger was saved. */
    static List<PartitionRange> resolve(
            KafkaSettings settings,
            Cluster cluster,
            List<Partition> partitions,
            SourceLedger ledger,
            Commits commits,
            boolean fresh) {
        LogCheck check = new LogCheck(settings, cluster);
        List<TrackedSplit> known = ledger.splits();
        checkNotRecreated(check, partitions, known, ledger);
        List<PartitionRange> ranges = new ArrayList<>();
        for (Partition partition : partitions) {
            TrackedSplit split = partition.split();
            // A model with no checkpoint has learned nothing, whatever its group has committed.
            boolean atCommit = known.isEmpty() && !ledger.holdsCommits() && !ledger.isReplay() && partition.committed();
            long unread = ledger.holdsCommits() ? partition.chosen() : partition.start();
            // A partition that a saved position lacks is newer than it.
            long start = ledger.begin(split, known.isEmpty() ? unread : partition.earliest());
            if (atCommit && partition.mark() != null) {
                ledger.mark(split, partition.mark().toString());
            }
            PartitionRange saved = rangeOf(partition, settings, ledger);
            long reached =
                    Math.max(start, saved.mark() == null ? 0 : saved.mark().offset() + 1);
            if (fresh && !ledger.isReplay() && (atCommit || known.contains(split)) && reached > partition.written()) {
                ledger.rewind(split, check.diverged(saved, OptionalLong.empty()));
                commits.rewind(partition.id());
                start = ledger.resumeOffset(split);
            }
            if (start < partition.earliest()) {
                check.deleted(partition.id(), start, partition.earliest());
                ledger.skipTo(split, partition.earliest());
            }
            ranges.add(rangeOf(partition, settings, ledger));
        }
        return ranges;
    }

    private static PartitionRange rangeOf(Partition partition, KafkaSettings settings, SourceLedger ledger) {
        TrackedSplit split = ledger.current(partition.split());
        return new PartitionRange(
                partition.id(),
                split,
                ledger.resumeOffset(split),
                Math.min(settings.untilEnd() ? partition.latest() : Long.MAX_VALUE, ledger.needlessFrom(split)),
                LogMark.parse(ledger.markOf(split).orElse(null)));
    }

    private static void checkNotRecreated(
            LogCheck check, List<Partition> partitions, List<TrackedSplit> known, SourceLedger ledger) {
        Map<TopicPartition, TrackedSplit> now =
                partitions.stream().collect(Collectors.toMap(Partition::id, Partition::split));
        for (TrackedSplit saved : known) {
            TopicPartition id = Partition.idOf(saved).orElse(null);
            if (id != null && now.containsKey(id) && !saved.equals(now.get(id))) {
                check.lost(
                        "topic %s was deleted and created again: what the old partition %d had from offset %d on was never trained"
                                .formatted(id.topic(), id.partition(), ledger.resumeOffset(saved)),
                        "the earliest record that is left");
                ledger.forget(saved);
            }
        }
    }
}
