package dev.millrace.loaders.internal.run;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Outlet;
import akka.stream.SourceShape;
import akka.stream.javadsl.Source;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.OutHandler;
import dev.millrace.loaders.Batch;
import java.util.function.Supplier;

/** Emits an epoch's batches into a user's graph, without blocking it and without acknowledging them. */
final class BatchSource extends GraphStage<SourceShape<Batch>> {
    private final Outlet<Batch> out = Outlet.create("BatchSource.out");
    private final SourceShape<Batch> shape = SourceShape.of(out);
    private final Supplier<Lender<Batch>> nextEpoch;

    private BatchSource(Supplier<Lender<Batch>> nextEpoch) {
        this.nextEpoch = nextEpoch;
    }

    static Source<Batch, NotUsed> of(Supplier<Lender<Batch>> nextEpoch) {
        // Starting an epoch may wait for a broker, so it happens in the caller of run() and not on a stream's thread.
        return Source.fromGraph(new BatchSource(nextEpoch)).named("batches");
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

        private final Lender<Batch> lender;

        Logic(Lender<Batch> lender) {
            super(shape);
            this.lender = lender;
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
                lender.handoff.onChange(this::wake);
                Batch batch = isAvailable(out) ? lender.poll() : null;
                if (batch != null) {
                    push(out, batch);
                }
                if (lender.hasEnded()) {
                    completeStage();
                }
            } catch (RuntimeException | Error e) {
                failStage(e);
            }
        }

        @Override
        public void postStop() {
            lender.close(null);
        }
    }
}
