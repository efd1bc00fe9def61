package dev.millrace.kafka;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** An open Kafka source. Each epoch has a consumer of its own, which lives until its last commit is in. */
final class KafkaReader<T> implements SourceReader<T> {
    private final KafkaSettings settings;
    private final RecordFormat<T> format;
    private final Workers workers;
    private final List<PartitionRange> ranges;
    private final Map<TopicPartition, Long> committed = new ConcurrentHashMap<>();
    private @Nullable Poller poller;
    private @Nullable Committer committer;

    KafkaReader(KafkaSettings settings, RecordFormat<T> format, SourceContext context) {
        this.settings = settings;
        this.format = format;
        workers = context.workers();
        ranges = TopicLookup.ranges(settings, context.topology());
        ranges.forEach(range -> committed.put(range.partition(), range.start()));
    }

    @Override
    public synchronized Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger) {
        close();
        if (ranges.isEmpty()) {
            return Source.empty();
        }
        List<PartitionRange> unread = ranges.stream()
                .map(range -> range.from(ledger.begin(range.split(), range.start())))
                .toList();
        Ledger settled = ledger.copy();
        poller = new ReactorPoller(settings, unread);
        if (settings.group() != null) {
            committer = new Committer(settings, poller, ranges, ledger, committed);
        }
        return PollSource.of(poller, unread)
                .via(Stages.parallel(workers, "decode", poll -> poll.decode(format, settled)));
    }

    @Override
    public Map<String, String> identity() {
        return Map.of("topic", settings.topic());
    }

    @Override
    public synchronized void close() {
        // Resources close in reverse order: the last commit needs the consumer.
        try (Poller lastPoller = poller;
                Committer lastCommitter = committer) {
            poller = null;
            committer = null;
        }
    }
}
