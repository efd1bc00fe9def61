package dev.millrace.kafka;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.Topology;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Checks broker and topic before reading starts, because a polling consumer waits for either in silence. */
final class TopicLookup {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private TopicLookup() {}

    static List<PartitionRange> ranges(KafkaSettings settings, Topology topology) {
        try (KafkaConsumer<byte[], ByteBuffer> consumer = new KafkaConsumer<>(settings.consumerConfig())) {
            List<TopicPartition> partitions = partitions(consumer, settings, topology);
            Map<TopicPartition, Long> earliest = consumer.beginningOffsets(partitions, TIMEOUT);
            Map<TopicPartition, Long> latest = consumer.endOffsets(partitions, TIMEOUT);
            Map<TopicPartition, OffsetAndMetadata> committed =
                    settings.group() == null ? Map.of() : consumer.committed(Set.copyOf(partitions), TIMEOUT);
            List<PartitionRange> ranges = new ArrayList<>();
            for (TopicPartition partition : partitions) {
                OffsetAndMetadata commit = committed.get(partition);
                long start = commit == null ? requireNonNull(earliest.get(partition)) : commit.offset();
                long end = settings.untilEnd() ? requireNonNull(latest.get(partition)) : Long.MAX_VALUE;
                ranges.add(new PartitionRange(partition, PartitionRange.splitOf(partition), start, end));
            }
            return ranges;
        } catch (org.apache.kafka.common.errors.TimeoutException e) {
            throw new SourceException(
                    "No answer from Kafka at %s about topic %s within %d s; check the address, that the broker runs, and the security settings"
                            .formatted(settings.bootstrap(), settings.topic(), TIMEOUT.toSeconds()),
                    e);
        } catch (KafkaException e) {
            throw new SourceException("Cannot open " + settings + ": " + rootMessage(e), e);
        }
    }

    private static List<TopicPartition> partitions(
            KafkaConsumer<?, ?> consumer, KafkaSettings settings, Topology topology) {
        int count = consumer.partitionsFor(settings.topic(), TIMEOUT).size();
        if (count == 0) {
            throw new SourceException("There is no " + settings + "; check the name, or create it first");
        }
        if (count <= topology.rank() && !settings.untilEnd()) {
            throw new SourceException(
                    "%s would wait for ever, because %s has %d partitions; add some or use fewer ranks"
                            .formatted(topology, settings, count));
        }
        return IntStream.range(0, count)
                .filter(topology::owns)
                .mapToObj(partition -> new TopicPartition(settings.topic(), partition))
                .toList();
    }

    private static String rootMessage(Throwable failure) {
        return failure.getCause() == null ? String.valueOf(failure.getMessage()) : rootMessage(failure.getCause());
    }
}
