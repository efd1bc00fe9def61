package dev.millrace.streams.internal.sources;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.Materializer;
import akka.stream.Outlet;
import akka.stream.SourceShape;
import akka.stream.javadsl.Source;
import akka.stream.stage.AsyncCallback;
import akka.stream.stage.GraphStage;
import akka.stream.stage.GraphStageLogic;
import akka.stream.stage.OutHandler;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Where single rows wait to leave as a chunk. The stream takes whatever is there, so chunks are large when rows are
 * plentiful and no row waits for company.
 */
final class Inbox<T> {
    private static final Split SPLIT = new Split("", "stream row ");

    private final int capacity;
    private final Runnable wakeUp;
    private List<T> rows = new ArrayList<>();
    private int promised;
    private long taken;
    private boolean wanted;
    private boolean ended;
    private @Nullable Throwable failure;

    private Inbox(int capacity, Runnable wakeUp) {
        this.capacity = capacity;
        this.wakeUp = wakeUp;
    }

    static <T> Source<Chunk<T>, NotUsed> source(Feeders.Feeder<T> feeder, ThreadFactory threads, int capacity) {
        return Source.fromGraph(new Stage<>(feeder, threads, capacity)).named("source");
    }

    /** Waits until at least half the inbox is free, and returns how many more rows may be added. */
    synchronized int awaitRoom() throws InterruptedException {
        while (2 * (capacity - promised) < capacity) {
            wait();
        }
        int room = capacity - promised;
        promised = capacity;
        return room;
    }

    synchronized void add(T row) {
        rows.add(row);
        wakeIfWanted();
    }

    synchronized void end(@Nullable Throwable cause) {
        if (!ended) {
            ended = true;
            failure = cause;
            wakeIfWanted();
        }
    }

    private void wakeIfWanted() {
        if (wanted) {
            wanted = false;
            wakeUp.run();
        }
    }

    /** Returns the waiting rows, an empty chunk at the end, or null if there is nothing yet. */
    private synchronized @Nullable Chunk<T> take() {
        if (rows.isEmpty()) {
            if (failure != null) {
                throw new DataException(new Origin(SPLIT, taken), "the source failed with " + failure, failure);
            }
            wanted = !ended;
            return ended ? Chunk.empty() : null;
        }
        Chunk<T> chunk = Chunk.of(rows, Origins.range(SPLIT, taken, rows.size()));
        taken += rows.size();
        promised -= rows.size();
        rows = new ArrayList<>();
        notifyAll();
        return chunk;
    }

    private static final class Stage<T> extends GraphStage<SourceShape<Chunk<T>>> {
        private final Outlet<Chunk<T>> out = Outlet.create("Inbox.out");
        private final SourceShape<Chunk<T>> shape = SourceShape.of(out);
        private final Feeders.Feeder<T> feeder;
        private final ThreadFactory threads;
        private final int capacity;

        Stage(Feeders.Feeder<T> feeder, ThreadFactory threads, int capacity) {
            this.feeder = feeder;
            this.threads = threads;
            this.capacity = capacity;
        }

        @Override
        public SourceShape<Chunk<T>> shape() {
            return shape;
        }

        @Override
        public GraphStageLogic createLogic(Attributes attributes) {
            return new Logic();
        }

        private final class Logic extends GraphStageLogic implements OutHandler {
            private final AsyncCallback<NotUsed> wakeUp = createAsyncCallback(unused -> onPull());
            private final Inbox<T> inbox = new Inbox<>(capacity, () -> wakeUp.invoke(NotUsed.getInstance()));
            private @Nullable Thread thread;

            Logic() {
                super(shape);
                setHandler(out, this);
            }

            @Override
            public void preStart() {
                Materializer materializer = materializer();
                thread = threads.newThread(() -> {
                    try {
                        feeder.feed(inbox, materializer);
                    } catch (Throwable e) {
                        inbox.end(e);
                    }
                });
                thread.start();
            }

            @Override
            public void onPull() {
                Chunk<T> chunk;
                try {
                    chunk = inbox.take();
                } catch (DataException e) {
                    failStage(e);
                    return;
                }
                if (chunk != null && chunk.isEmpty()) {
                    completeStage();
                } else if (chunk != null) {
                    push(out, chunk);
                }
            }

            @Override
            public void postStop() {
                if (thread != null) {
                    thread.interrupt();
                }
            }
        }
    }
}
