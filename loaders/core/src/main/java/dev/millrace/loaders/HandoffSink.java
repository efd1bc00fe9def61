package dev.millrace.loaders;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Inlet;
import akka.stream.SinkShape;
import akka.stream.javadsl.Sink;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.InHandler;
import akka.stream.stage.TimerGraphStageLogic;
import dev.millrace.rows.Row;
import dev.millrace.streams.Chunk;

/** Ends an epoch's graph in its {@link Handoff}. */
final class HandoffSink extends GraphStage<SinkShape<Chunk<Row>>> {
    private final Inlet<Chunk<Row>> in = Inlet.create("HandoffSink.in");
    private final SinkShape<Chunk<Row>> shape = SinkShape.of(in);
    private final Handoff<?> handoff;

    private final StallWarning stalls;

    private HandoffSink(Handoff<?> handoff, StallWarning stalls) {
        this.handoff = handoff;
        this.stalls = stalls;
    }

    static Sink<Chunk<Row>, NotUsed> of(Handoff<?> handoff, StallWarning stalls) {
        return Sink.fromGraph(new HandoffSink(handoff, stalls)).named("prefetch");
    }

    @Override
    public SinkShape<Chunk<Row>> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic();
    }

    private final class Logic extends TimerGraphStageLogic implements InHandler, Handoff.Upstream {
        private final AsyncCallback<Runnable> onStream = createAsyncCallback(Runnable::run);

        Logic() {
            super(shape);
            setHandler(in, this);
        }

        @Override
        public void preStart() {
            handoff.connect(this);
            scheduleWithFixedDelay(stalls, stalls.interval(), stalls.interval());
            pull(in);
        }

        @Override
        public void onTimer(Object key) {
            stalls.check();
        }

        @Override
        public void resume() {
            onStream.invoke(() -> tryPull(in));
        }

        @Override
        public void cancel() {
            onStream.invoke(this::completeStage);
        }

        @Override
        public void onPush() {
            try {
                if (handoff.offer(grab(in))) {
                    pull(in);
                }
            } catch (RuntimeException e) {
                onUpstreamFailure(e);
            }
        }

        @Override
        public void onUpstreamFinish() {
            handoff.end(null);
            completeStage();
        }

        @Override
        public void onUpstreamFailure(Throwable failure) {
            handoff.end(failure);
            completeStage();
        }

        @Override
        public void postStop() {
            handoff.end(
                    new IllegalStateException(
                            "The loader's stream died in the middle of an epoch: its ActorSystem stopped, or a stage threw an Error that Akka has logged"));
        }
    }
}
