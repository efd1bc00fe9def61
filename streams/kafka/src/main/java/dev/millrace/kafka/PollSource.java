package dev.millrace.kafka;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Outlet;
import akka.stream.SourceShape;
import akka.stream.javadsl.Source;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.OutHandler;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** Emits a poller's polls, and completes once every partition has reached the end of its range. */
final class PollSource extends GraphStage<SourceShape<Poll>> {

    private final Outlet<Poll> out = Outlet.create("PollSource.out");
    private final SourceShape<Poll> shape = SourceShape.of(out);
    private final Poller poller;
    private final List<PartitionRange> ranges;

    private PollSource(Poller poller, List<PartitionRange> ranges) {
        this.poller = poller;
        this.ranges = ranges;
    }

    static Source<Poll, NotUsed> of(Poller poller, List<PartitionRange> ranges) {
        return Source.fromGraph(new PollSource(poller, ranges)).named("poll");
    }

    @Override
    public SourceShape<Poll> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic();
    }

    private final class Logic extends GraphStageLogic implements OutHandler {
        private final Map<TopicPartition, PartitionRange> unread = new HashMap<>();

        Logic() {
            super(shape);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            ranges.forEach(this::keepIfUnread);
            // The callback carries no data: Akka lets a call from the stream's own thread overtake earlier ones.
            AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> onPull());
            poller.onNews(() -> wakeUp.invoke(NotUsed.getInstance()));
            onPull();
        }

        @Override
        public void onPull() {
            try {
                ConsumerRecords<byte[], ByteBuffer> records = isAvailable(out) ? poller.next() : null;
                if (records != null) {
                    push(out, withinRanges(records));
                }
                if (unread.isEmpty()) {
                    completeStage();
                }
            } catch (SourceException e) {
                failStage(e);
            }
        }

        private Poll withinRanges(ConsumerRecords<byte[], ByteBuffer> polled) {
            Map<TopicPartition, Long> reached = new LinkedHashMap<>();
            for (TopicPartition partition : polled.partitions()) {
                List<ConsumerRecord<byte[], ByteBuffer>> records = polled.records(partition);
                reached.put(
                        partition,
                        records.isEmpty() ? 0 : records.get(records.size() - 1).offset() + 1);
            }
            polled.nextOffsets().forEach((partition, next) -> reached.merge(partition, next.offset(), Math::max));
            List<Poll.Piece> pieces = new ArrayList<>();
            reached.forEach((partition, offset) -> {
                PartitionRange range = unread.remove(partition);
                if (range != null) {
                    long next = Math.max(range.start(), Math.min(offset, range.end()));
                    pieces.add(new Poll.Piece(range.split(), range.start(), next, polled.records(partition)));
                    keepIfUnread(range.from(next));
                }
            });
            return new Poll(pieces);
        }

        private void keepIfUnread(PartitionRange range) {
            if (range.start() != range.end()) {
                unread.put(range.partition(), range);
            }
        }
    }
}
