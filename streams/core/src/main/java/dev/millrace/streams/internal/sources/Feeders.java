package dev.millrace.streams.internal.sources;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import akka.NotUsed;
import akka.stream.ActorAttributes;
import akka.stream.Attributes;
import akka.stream.Materializer;
import akka.stream.javadsl.AsPublisher;
import akka.stream.javadsl.Keep;
import akka.stream.javadsl.Sink;
import akka.stream.javadsl.Source;
import dev.millrace.internal.Threads;
import dev.millrace.sampling.Length;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** The sources that get single rows from users' code. Each epoch has a thread that feeds an {@link Inbox}. */
public final class Feeders {
    private Feeders() {}

    /** Puts an epoch's rows into the inbox. It may block, and is interrupted when the stream stops. */
    @FunctionalInterface
    interface Feeder<T> {
        void feed(Inbox<T> inbox, Materializer materializer) throws InterruptedException;
    }

    public static <T> StreamSource<T> iterable(Iterable<? extends T> rows) {
        AtomicReference<@Nullable WeakReference<Iterator<?>>> previous = new AtomicReference<>();
        Feeder<T> feeder = (inbox, materializer) -> {
            Iterator<? extends T> iterator = rows.iterator();
            WeakReference<Iterator<?>> last = previous.getAndSet(new WeakReference<>(iterator));
            if (last != null && last.refersTo(iterator) && !iterator.equals(Collections.emptyIterator())) {
                throw new IllegalStateException(
                        "the Iterable returned the same Iterator again, so it has only one epoch");
            }
            while (true) {
                for (int room = inbox.awaitRoom(); room > 0; room--) {
                    if (!iterator.hasNext()) {
                        inbox.end(null);
                        return;
                    }
                    inbox.add(iterator.next());
                }
            }
        };
        return new Fed<>(
                feeder, () -> rows instanceof Collection<?> all ? Length.of(all.size()) : Length.UNKNOWN, false);
    }

    public static <T> StreamSource<T> akka(Source<? extends T, ?> rows) {
        return publisher(materializer -> rows.<T>map(row -> row)
                .toMat(Sink.asPublisher(AsPublisher.WITHOUT_FANOUT), Keep.right())
                .addAttributes(Attributes.apply(ActorAttributes.IODispatcher()))
                .run(materializer));
    }

    public static <T> StreamSource<T> publisher(Function<Materializer, Publisher<? extends T>> rows) {
        Feeder<T> feeder = (inbox, materializer) -> {
            Forwarder<T> forwarder = new Forwarder<>(inbox);
            try {
                rows.apply(materializer).subscribe(forwarder);
                forwarder.subscribed.await();
                // Requests come from this thread, so a publisher that emits or blocks inside request() does it here.
                while (true) {
                    int room = inbox.awaitRoom();
                    requireNonNull(forwarder.subscription).request(room);
                }
            } finally {
                forwarder.cancel();
            }
        };
        return new Fed<>(feeder, () -> Length.UNKNOWN, true);
    }

    private record Fed<T>(Feeder<T> feeder, Supplier<Length> rows, boolean isLive) implements StreamSource<T> {
        @Override
        public String toString() {
            return isLive ? "a publisher" : "an iterable";
        }

        @Override
        public Length length() {
            return rows.get();
        }

        @Override
        public SourceReader<T> open(SourceContext context) {
            Threads threads = new Threads("source");
            return new SourceReader<>() {
                @Override
                public Source<Chunk<T>, NotUsed> read(long epoch, Ledger ledger) {
                    return Inbox.source(feeder, threads, context.chunkRows());
                }

                @Override
                public void close() {
                    threads.close();
                }
            };
        }
    }

    private static final class Forwarder<T> implements Subscriber<T> {
        final CountDownLatch subscribed = new CountDownLatch(1);
        private final Inbox<T> inbox;
        volatile @Nullable Subscription subscription;
        private volatile boolean cancelled;

        Forwarder(Inbox<T> inbox) {
            this.inbox = inbox;
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            this.subscription = subscription;
            subscribed.countDown();
            if (cancelled) {
                subscription.cancel();
            }
        }

        @Override
        public void onNext(T row) {
            inbox.add(row);
        }

        @Override
        public void onError(Throwable failure) {
            inbox.end(requireNonNullElseGet(failure, () -> new NullPointerException("the publisher failed with null")));
        }

        @Override
        public void onComplete() {
            inbox.end(null);
        }

        void cancel() {
            cancelled = true;
            Subscription current = subscription;
            if (current != null) {
                current.cancel();
            }
        }
    }
}
