package dev.millrace.cluster;

import static java.util.Objects.requireNonNull;

import akka.cluster.Member;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.rows.internal.codec.Envelope;
import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Topology;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ranks in several processes. Each asks rank 0, which answers them all once it has heard from every one. */
final class ClusterRanks implements RankGroup {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);
    private static final String NAME = "ranks";
    /** A question may be lost, so it is asked again this often. */
    private static final Duration AGAIN = Duration.ofSeconds(1);

    private final Network network;
    private final Topology topology;
    private final Duration patience;
    private final Map<Integer, Member> known = new HashMap<>();

    /** A rank may come and go before this one first looks. */
    private final Map<Integer, Member> removed = new ConcurrentHashMap<>();

    private long round;

    ClusterRanks(Network network, Topology topology, Duration patience) {
        this.network = network;
        this.topology = topology;
        this.patience = patience;
        network.onRemoved(member -> IntStream.range(0, topology.worldSize())
                .filter(rank -> member.hasRole(roleOf(rank)))
                .forEach(rank -> removed.put(rank, member)));
        if (topology.rank() == 0) {
            network.answer(NAME, new Meeting(topology.worldSize())::answer);
        }
    }

    static String roleOf(int rank) {
        return "rank-" + rank;
    }

    @Override
    public Topology topology() {
        return topology;
    }

    @Override
    public synchronized List<byte[]> allGather(byte[] value) {
        Envelope question = new Envelope();
        question.header()
                .put("round", round++)
                .put("rank", topology.rank())
                .put("worldSize", topology.worldSize())
                .put("value", question.add(ByteBuffer.wrap(value)));
        CompletableFuture<byte[]> answer = new CompletableFuture<>();
        long start = System.nanoTime();
        for (long asked = start - AGAIN.toNanos(); ; ) {
            List<Integer> lost = lost();
            Member host = known.get(0);
            if (host != null && System.nanoTime() - asked >= AGAIN.toNanos()) {
                asked = System.nanoTime();
                var unused = network.ask(host, NAME, question.toBytes(), AGAIN.multipliedBy(3))
                        .thenAccept(answer::complete);
            }
            try {
                // A rank that has finished may leave while its last answer is still on the way.
                return valuesOf(
                        answer.get((lost.isEmpty() ? Network.GLANCE : AGAIN).toMillis(), TimeUnit.MILLISECONDS));
            } catch (TimeoutException | ExecutionException e) {
                LOG.trace("Still waiting", e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("Interrupted while waiting for the other ranks");
            }
            if (!lost.isEmpty()) {
                throw new ClusterException(lost.stream()
                        .map(rank -> "rank " + rank + " at " + Network.nameOf(requireNonNull(known.get(rank))))
                        .collect(
                                Collectors.joining(" and ", "Lost ", "; resume all ranks from their last checkpoint")));
            }
            if (System.nanoTime() - start > patience.toNanos()) {
                List<Integer> absent = IntStream.range(0, topology.worldSize())
                        .filter(rank -> !known.containsKey(rank))
                        .boxed()
                        .toList();
                throw new ClusterException("Waited " + patience.toSeconds() + " s for "
                        + (absent.isEmpty()
                                ? "a rank that is alive and does not answer"
                                : "the ranks " + absent + " to join"));
            }
        }
    }

    /** Returns the ranks that were there and are not now. */
    private List<Integer> lost() {
        List<Member> alive = network.alive();
        for (int rank = 0; rank < topology.worldSize() && known.size() < topology.worldSize(); rank++) {
            for (Member member : alive) {
                if (member.hasRole(roleOf(rank))) {
                    known.putIfAbsent(rank, member);
                }
            }
        }
        removed.forEach(known::putIfAbsent);
        return known.keySet().stream()
                .filter(rank -> !alive.contains(known.get(rank)))
                .sorted()
                .toList();
    }

    private List<byte[]> valuesOf(byte[] answer) {
        Envelope all = new Envelope(answer);
        if (all.header().has("problem")) {
            throw new ClusterException(all.header().get("problem").asText());
        }
        return IntStream.range(0, topology.worldSize()).mapToObj(all::bytes).toList();
    }

    /** Rank 0's side. It keeps the last round's answer for a rank that asks again. */
    private static final class Meeting {
        private final int worldSize;
        private final SortedMap<Integer, byte[]> values = new TreeMap<>();
        private long round;
        private CompletableFuture<byte[]> current = new CompletableFuture<>();
        private CompletableFuture<byte[]> previous = current;

        Meeting(int worldSize) {
            this.worldSize = worldSize;
        }

        synchronized CompletionStage<byte[]> answer(byte[] message) {
            Envelope question = new Envelope(message);
            JsonNode header = question.header();
            long asked = header.get("round").longValue();
            if (header.get("worldSize").intValue() != worldSize || asked > round || asked < round - 1) {
                Envelope refusal = new Envelope();
                refusal.header()
                        .put(
                                "problem",
                                "Rank 0 is at step %d of %d ranks, and this rank at step %d of %s; start all ranks together"
                                        .formatted(round, worldSize, asked, header.get("worldSize")));
                return CompletableFuture.completedFuture(refusal.toBytes());
            }
            if (asked < round) {
                return previous;
            }
            values.put(
                    header.get("rank").intValue(),
                    question.bytes(header.get("value").intValue()));
            if (values.size() < worldSize) {
                return current;
            }
            Envelope all = new Envelope();
            values.values().forEach(value -> all.add(ByteBuffer.wrap(value)));
            values.clear();
            round++;
            previous = current;
            current = new CompletableFuture<>();
            previous.complete(all.toBytes());
            return previous;
        }
    }
}
