package dev.millrace.kafka.internal.reading;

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

/** Emits a poller's polls, and completes once it has finished. */
final class PollSource extends GraphStage<SourceShape<Poll>> {
    private final Outlet<Poll> out = Outlet.create("PollSource.out");
    private final SourceShape<Poll> shape = SourceShape.of(out);
    private final Poller poller;

    private PollSource(Poller poller) {
        this.poller = poller;
    }

    static Source<Poll, NotUsed> of(Poller poller) {
        return Source.fromGraph(new PollSource(poller)).named("poll");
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
        Logic() {
            super(shape);
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            // The callback carries no data: Akka lets a call from the stream's own thread overtake earlier ones.
            AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> onPull());
            poller.onNews(() -> wakeUp.invoke(NotUsed.getInstance()));
        }

        @Override
        public void onPull() {
            try {
                Poll poll = isAvailable(out) ? poller.next() : null;
                if (poll != null) {
                    push(out, poll);
                }
                if (poller.isFinished()) {
                    completeStage();
                }
            } catch (SourceException e) {
                failStage(e);
            }
        }
    }
}
