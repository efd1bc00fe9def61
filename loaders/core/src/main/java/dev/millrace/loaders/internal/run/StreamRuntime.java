package dev.millrace.loaders.internal.run;

import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.actor.Cancellable;
import akka.stream.ActorAttributes;
import akka.stream.Attributes;
import akka.stream.Materializer;
import akka.stream.javadsl.AsPublisher;
import akka.stream.javadsl.JavaFlowSupport;
import akka.stream.javadsl.Keep;
import akka.stream.javadsl.RunnableGraph;
import akka.stream.javadsl.Source;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.millrace.internal.Threads;
import dev.millrace.streams.Stages;
import java.io.IOException;
import java.net.URL;
import java.time.Duration;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow.Subscriber;
import java.util.concurrent.Flow.Subscription;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;
import scala.concurrent.duration.FiniteDuration;

/** Where a run's graphs execute: on the caller's actor system, or on one that lives and ends with the run. */
final class StreamRuntime implements AutoCloseable {
    private static final Duration SHUTDOWN = Duration.ofSeconds(1);
    private static final AtomicLong NUMBERS = new AtomicLong();

    /** The application's own Akka configuration is not read: it could make this system join a cluster. */
    private static final Config CONFIG = ConfigFactory.parseString("""
                    akka {
                      daemonic = on
                      library-extensions = []
                      jvm-shutdown-hooks = off
                      jvm-exit-on-fatal-error = off
                      coordinated-shutdown.run-by-actor-system-terminate = off
                      log-dead-letters = off
                      log-dead-letters-during-shutdown = off
                      loglevel = WARNING
                      stdout-loglevel = OFF
                      loggers = [akka.event.slf4j.Slf4jLogger]
                      logging-filter = akka.event.slf4j.Slf4jLoggingFilter
                      logger-startup-timeout = 60s
                      actor.default-blocking-io-dispatcher.thread-pool-executor.fixed-pool-size = 4
                    }
                    """)
            .withFallback(ConfigFactory.defaultReference(ActorSystem.class.getClassLoader()));

    /** Samplers and subscribers are users' code, which may block. */
    private static final Attributes OFF_DEFAULT_DISPATCHER = Attributes.apply(ActorAttributes.IODispatcher());

    /** Akka reads the manifest of every jar to compare its own versions. That is most of its start, and once is enough. */
    private static final ClassLoader WITHOUT_MANIFESTS = new ClassLoader(ActorSystem.class.getClassLoader()) {
        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            return name.equals(JarFile.MANIFEST_NAME) ? Collections.emptyEnumeration() : super.getResources(name);
        }
    };

    private final @Nullable ActorSystem owned;
    private final Materializer materializer;
    private final Attributes attributes;
    private final Queue<Cancellable> timers = new ConcurrentLinkedQueue<>();
    private final Queue<CompletableFuture<?>> subscriptions = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    StreamRuntime(@Nullable ActorSystem callers, long memory) {
        attributes = OFF_DEFAULT_DISPATCHER.and(Stages.memory(memory));
        ActorSystem system = callers != null ? callers : create();
        owned = callers == null ? system : null;
        materializer = Materializer.createMaterializer(system);
    }

    private static ActorSystem create() {
        // Akka would take an interrupt for a failure of its logger, and clear it.
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("Interrupted while opening the loader");
        }
        long number = NUMBERS.incrementAndGet();
        ActorSystem system = ActorSystem.create(
                "millrace-akka-" + number,
                CONFIG,
                number == 1 ? ActorSystem.class.getClassLoader() : WITHOUT_MANIFESTS);
        // Akka then stops its timer, and would wait for the next tick.
        system.registerOnTermination((Runnable) () -> threadsOf(system).stream()
                .filter(thread -> thread.getName().contains("-scheduler-"))
                .forEach(Thread::interrupt));
        return system;
    }

    <M> M run(RunnableGraph<M> graph) {
        return RunnableGraph.fromGraph(graph.addAttributes(attributes)).run(materializer);
    }

    void every(Duration interval, Runnable task) {
        timers.add(materializer.scheduleWithFixedDelay(
                FiniteDuration.fromNanos(interval.toNanos()), FiniteDuration.fromNanos(interval.toNanos()), task));
    }

    <T> void publish(Source<T, NotUsed> source, Subscriber<? super T> subscriber) {
        if (closed.get()) {
            subscriber.onSubscribe(new Subscription() {
                @Override
                public void request(long n) {}

                @Override
                public void cancel() {}
            });
            subscriber.onError(new IllegalStateException("This run is closed; open the loader again for another"));
            return;
        }
        run(source.watchTermination((unused, done) -> track(done.toCompletableFuture()))
                        .toMat(JavaFlowSupport.Sink.asPublisher(AsPublisher.WITHOUT_FANOUT), Keep.right()))
                .subscribe(subscriber);
    }

    private NotUsed track(CompletableFuture<?> done) {
        subscriptions.removeIf(CompletableFuture::isDone);
        subscriptions.add(done);
        return NotUsed.getInstance();
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        timers.forEach(Cancellable::cancel);
        // Subscribers should see their stream complete, not the materializer die under it.
        await(CompletableFuture.allOf(subscriptions.toArray(CompletableFuture<?>[]::new)));
        materializer.shutdown();
        if (owned != null) {
            var unused = owned.terminate();
            if (!await(owned.getWhenTerminated().toCompletableFuture())) {
                threadsOf(owned).forEach(Thread::interrupt);
            }
            Threads.join(threadsOf(owned), SHUTDOWN);
        }
    }

    private static List<Thread> threadsOf(ActorSystem system) {
        return Threads.all().stream()
                .filter(thread ->
                        thread.getName().startsWith(system.name() + "-") && !thread.equals(Thread.currentThread()))
                .toList();
    }

    /** Returns whether the future finished in time, with or without success. */
    private static boolean await(CompletableFuture<?> future) {
        try {
            future.handle((result, failure) -> true).get(SHUTDOWN.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }
}
