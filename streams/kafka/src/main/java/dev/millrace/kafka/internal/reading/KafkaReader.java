package dev.millrace.kafka.internal.reading;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.kafka.StartAt;
import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.kafka.internal.formats.PollFormat;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.sources.SourceStatus;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** An open Kafka source. Each epoch has a consumer of its own, which lives until its last commit is in. */
public final class KafkaReader<T> implements SourceReader<T>, SourceStatus.Reporter {
    private final KafkaSettings settings;
    private final PollFormat<T> format;
    private final SourceContext context;
    private final Cluster cluster;
    private final List<Partition> partitions;
    private final TopicWatch watch;
    private final Commits commits;
    private final LongAdder tombstones = new LongAdder();
    private @Nullable Poller poller;
    private @Nullable Housekeeper housekeeper;
    private volatile @Nullable Assignment current;
    private boolean ended = true;

    public KafkaReader(KafkaSettings settings, PollFormat<T> format, SourceContext context) {
        this.settings = settings;
        this.format = format;
        this.context = context;
        cluster = new Cluster(settings, context.topology());
        try {
            partitions = cluster.partitions();
            if (partitions.isEmpty() && !settings.untilEnd()) {
                throw new SourceException(
                        "%s would wait for ever, because it gets no partition of %s; add some or use fewer ranks"
                                .formatted(context.topology(), settings));
            }
            if (settings.joinsGroup() && !settings.start().equals(StartAt.earliest())) {
                cluster.commitStarts(partitions);
            }
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
        watch = new TopicWatch(settings, cluster, partitions);
        commits = new Commits(partitions, settings.start().equals(StartAt.earliest()));
    }

    @Override
    public synchronized Source<Chunk<T>, NotUsed> read(long epoch, Ledger whole) {
        SourceLedger ledger = whole.view();
        endEpoch();
        KafkaSettings reading = ledger.isReplay() ? settings.forReplay() : settings;
        List<PartitionRange> ranges = List.of();
        if (!reading.joinsGroup()) {
            if (current != null) {
                watch.checkNotRecreated(unused -> {});
            }
            ranges = StartOffsets.resolve(reading, cluster, watch.partitions(), ledger, commits, current == null);
            if (ranges.stream().allMatch(range -> range.start() == Long.MAX_VALUE)) {
                return Source.empty();
            }
        }
        Assignment assignment = new Assignment(ledger, reading.joinsGroup(), commits);
        ranges.forEach(assignment::add);
        Poller started = new ReactorPoller(new LogCheck(reading, cluster), assignment, watch);
        poller = started;
        current = assignment;
        // Loops may be shorter than the time between looks.
        housekeeper = new Housekeeper(
                reading,
                started,
                () -> {
                    if (!ledger.isReplay()) {
                        watch.look(started, assignment, ledger);
                    }
                },
                watch.isSearchDue());
        ended = false;
        Source<Chunk<T>, NotUsed> chunks = PollSource.of(started)
                .via(Stages.parallel(
                        context.workers(),
                        "decode",
                        poll -> poll.decode(
                                format, context.use(), assignment::needless, context.tolerant(), tombstones)));
        return context.wholeSplits() && reading.untilEnd() && !ledger.isReplay()
                ? chunks.concatLazy(Source.single(Chunks.<T>ending(
                        ranges.stream().map(PartitionRange::split).toList(), Cut.Kind.END_FOR_NOW)))
                : chunks;
    }

    @Override
    public Map<String, String> identity() {
        return Map.of("source", settings.topics().toString());
    }

    @Override
    public String contentVersion() {
        return partitions.stream()
                .map(partition -> partition.split() + ":" + partition.start() + "-" + partition.latest())
                .toList()
                .toString();
    }

    @Override
    public SourceStatus status() {
        Assignment reading = current;
        return new SourceStatus(
                watch.waitingFor(),
                reading == null ? OptionalLong.empty() : OptionalLong.of(watch.lag(reading)),
                tombstones.sum());
    }

    @Override
    public synchronized void close() {
        try (cluster) {
            endEpoch();
        }
    }

    private void endEpoch() {
        if (!ended) {
            // Resources close in reverse order: the last commit needs the consumer.
            try (Poller lastPoller = poller;
                    Housekeeper lastHousekeeper = housekeeper) {
                ended = true;
            }
        }
    }
}
