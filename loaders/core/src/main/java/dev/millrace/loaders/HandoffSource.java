package dev.millrace.loaders;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Outlet;
import akka.stream.SourceShape;
import akka.stream.javadsl.Source;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.OutHandler;
import java.util.function.Supplier;

/** Emits an epoch's batches into a user's graph, without blocking it and without acknowledging them. */
final class HandoffSource extends GraphStage<SourceShape<Batch>> {
    private final Outlet<Batch> out = Outlet.create("HandoffSource.out");
    private final SourceShape<Batch> shape = SourceShape.of(out);
    private final Supplier<Handoff<Batch>> nextEpoch;

    private HandoffSource(Supplier<Handoff<Batch>> nextEpoch) {
        this.nextEpoch = nextEpoch;
    }

    static Source<Batch, NotUsed> of(Supplier<Handoff<Batch>> nextEpoch) {
        // Starting an epoch may wait for a broker, so it happens in the caller of run() and not on a stream's thread.
        return Source.fromGraph(new HandoffSource(nextEpoch)).named("batches");
    }

    @Override
    public SourceShape<Batch> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new Logic(nextEpoch.get());
    }

    private final class Logic extends GraphStageLogic implements OutHandler {
        private final AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> advance());

        private final Handoff<Batch> handoff;

        Logic(Handoff<Batch> handoff) {
            super(shape);
            this.handoff = handoff;
            setHandler(out, this);
        }

        @Override
        public void preStart() {
            advance();
        }

        @Override
        public void onPull() {
            advance();
        }

        private void wake() {
            wakeUp.invoke(NotUsed.getInstance());
        }

        private void advance() {
            try {
                Batch batch = isAvailable(out) ? handoff.poll(this::wake) : null;
                if (batch != null) {
                    push(out, batch);
                }
                if (handoff.hasEnded(this::wake)) {
                    completeStage();
                }
            } catch (RuntimeException | Error e) {
                failStage(e);
            }
        }

        @Override
        public void postStop() {
            handoff.close();
        }
    }
}
