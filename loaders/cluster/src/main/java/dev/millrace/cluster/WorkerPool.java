package dev.millrace.cluster;

import akka.cluster.Member;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.loaders.internal.plan.RemoteWorkers;
import dev.millrace.rows.internal.codec.Envelope;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives each task to the worker that has the most room, and to another if that one is lost. */
final class WorkerPool implements RemoteWorkers {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);
    private static final Duration GREETING = Duration.ofSeconds(1);
    /** Failures of a task on workers that stay alive. */
    private static final int ATTEMPTS = 3;

    private final Network network;
    private final String name;
    private final String version;
    private final int tasksInFlight;
    private final Duration patience;
    private final Map<Member, Candidate> candidates = new HashMap<>();

    private static final class Candidate {
        final Member member;
        /** 0 until it has agreed to work. */
        int slots;

        int busy;
        boolean asked;

        @Nullable
        String refusal;

        Candidate(Member member) {
            this.member = member;
        }
    }

    WorkerPool(Network network, String name, String version, int tasksInFlight, Duration patience) {
        this.network = network;
        this.name = name;
        this.version = version;
        this.tasksInFlight = tasksInFlight;
        this.patience = patience;
    }

    @Override
    public int tasksInFlight() {
        return tasksInFlight;
    }

    @Override
    public byte[] execute(byte[] task) throws InterruptedException {
        byte[] request = Worker.request(name, version, task);
        for (int failures = 0; ; ) {
            Candidate worker = acquire();
            CompletableFuture<byte[]> result = network.ask(worker.member, Worker.NAME, request, patience)
                    .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS);
            try {
                while (network.alive().contains(worker.member)) {
                    try {
                        return result.get(Network.GLANCE.toMillis(), TimeUnit.MILLISECONDS);
                    } catch (TimeoutException e) {
                        LOG.trace("Still waiting", e);
                    }
                }
            } catch (ExecutionException e) {
                suspend(worker);
                if (++failures == ATTEMPTS) {
                    throw new ClusterException("A task of %s failed %d times, last on the worker %s: %s"
                            .formatted(name, ATTEMPTS, Network.nameOf(worker.member), e.getCause()));
                }
            } finally {
                release(worker);
            }
            LOG.info("The worker {} did not finish a task, which is done again", Network.nameOf(worker.member));
        }
    }

    @Override
    public synchronized String waitingFor() {
        List<String> working = candidates.values().stream()
                .filter(worker -> worker.slots > 0)
                .map(worker -> Network.nameOf(worker.member))
                .sorted()
                .toList();
        return !working.isEmpty()
                ? "the workers " + working
                : "a worker with the pipeline %s, version %s, to join %s"
                                .formatted(name, version, Network.nameOf(network.self()))
                        + candidates.values().stream()
                                .filter(worker -> worker.refusal != null)
                                .map(worker ->
                                        "; " + Network.nameOf(worker.member) + " is refused, because " + worker.refusal)
                                .collect(Collectors.joining());
    }

    /** One task more than it has slots may wait at a worker, so that it does not idle while the next is on its way. */
    private synchronized Candidate acquire() throws InterruptedException {
        for (long lastSeen = System.nanoTime(); ; wait(Network.GLANCE.toMillis())) {
            List<Member> alive = network.alive();
            candidates.keySet().retainAll(alive);
            alive.forEach(member -> greet(candidates.computeIfAbsent(member, Candidate::new)));
            Optional<Candidate> idlest = candidates.values().stream()
                    .filter(worker -> worker.slots > 0)
                    .min(Comparator.comparingDouble(worker -> worker.busy / (worker.slots + 1.0)));
            if (idlest.isPresent() && idlest.get().busy <= idlest.get().slots) {
                idlest.get().busy++;
                return idlest.get();
            }
            lastSeen = idlest.isPresent() ? System.nanoTime() : lastSeen;
            if (network.isEnded() || System.nanoTime() - lastSeen > patience.toNanos()) {
                throw new ClusterException(
                        network.isEnded()
                                ? "This node is closed, or the cluster has given it up"
                                : "Waited " + patience.toSeconds() + " s for " + waitingFor());
            }
        }
    }

    /** A node that is no worker never answers, and is asked again in case it has become one. */
    private void greet(Candidate candidate) {
        if (!candidate.asked) {
            candidate.asked = true;
            var unused = network.ask(candidate.member, Worker.NAME, Worker.request(name, version, null), GREETING)
                    .whenComplete((reply, failure) -> greeted(candidate, reply));
        }
    }

    private synchronized void greeted(Candidate candidate, byte @Nullable [] reply) {
        candidate.asked = reply != null;
        if (reply != null) {
            JsonNode header = new Envelope(reply).header();
            candidate.refusal = header.get("refusal").textValue();
            candidate.slots = candidate.refusal == null ? header.get("slots").intValue() : 0;
            if (candidate.refusal != null) {
                LOG.warn(
                        "The worker {} is refused for {}, because {}",
                        Network.nameOf(candidate.member),
                        name,
                        candidate.refusal);
            }
            notifyAll();
        }
    }

    /** It gets no more tasks until it has answered again. */
    private synchronized void suspend(Candidate worker) {
        worker.asked = worker.asked && worker.slots == 0;
        worker.slots = 0;
    }

    private synchronized void release(Candidate worker) {
        worker.busy--;
        notifyAll();
    }
}
