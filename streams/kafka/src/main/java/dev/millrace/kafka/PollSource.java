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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Emits a poller's polls, and completes once every partition has reached the end of its range. */
final class PollSource extends GraphStage<SourceShape<Poll>> {
    /** Enough that the consumer is not paused and woken for each poll. */
    private static final int POLLS_AHEAD = 2;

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

    private final class Logic extends GraphStageLogic implements OutHandler, Poller.Listener {
        private final Map<TopicPartition, PartitionRange> unread = new HashMap<>();
        // Not passed through the callback: Akka lets a call from the stream's own thread overtake earlier ones.
        private final Queue<Supplier<List<ConsumerRecord<byte[], byte[]>>>> polls = new ConcurrentLinkedQueue<>();
        private final AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> advance());
        private volatile @Nullable RuntimeException failure;

        Logic() {
            super(shape);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            ranges.forEach(this::keepIfUnread);
            poller.listen(this);
            poller.request(POLLS_AHEAD);
            advance();
        }

        @Override
        public void onPoll(Supplier<List<ConsumerRecord<byte[], byte[]>>> records) {
            polls.add(records);
            wakeUp.invoke(NotUsed.getInstance());
        }

        @Override
        public void onFailure(RuntimeException cause) {
            failure = cause;
            wakeUp.invoke(NotUsed.getInstance());
        }

        @Override
        public void onPull() {
            advance();
        }

        private void advance() {
            if (isAvailable(out) && !polls.isEmpty()) {
                poller.request(1);
                push(out, withinRanges(polls.remove().get()));
            }
            if (unread.isEmpty()) {
                completeStage();
            } else if (failure != null && polls.isEmpty()) {
                failStage(failure);
            }
        }

        private Poll withinRanges(List<ConsumerRecord<byte[], byte[]>> records) {
            List<Poll.Piece> pieces = new ArrayList<>();
            int from = 0;
            while (from < records.size()) {
                ConsumerRecord<byte[], byte[]> first = records.get(from);
                int to = from + 1;
                while (to < records.size()
                        && records.get(to).partition() == first.partition()
                        && records.get(to).topic().equals(first.topic())) {
                    to++;
                }
                PartitionRange range = unread.remove(new TopicPartition(first.topic(), first.partition()));
                if (range != null) {
                    long next = Math.min(records.get(to - 1).offset() + 1, range.end());
                    pieces.add(new Poll.Piece(range.split(), range.start(), next, records.subList(from, to)));
                    keepIfUnread(range.from(next));
                }
                from = to;
            }
            return new Poll(pieces);
        }

        private void keepIfUnread(PartitionRange range) {
            if (range.start() != range.end()) {
                unread.put(range.partition(), range);
            }
        }
    }
}
