package dev.millrace.cluster;

import akka.actor.AbstractActor;
import akka.actor.ActorRef;
import akka.actor.ActorSystem;
import akka.actor.Address;
import akka.actor.AddressFromURIString;
import akka.actor.Props;
import akka.cluster.Cluster;
import akka.cluster.ClusterEvent;
import akka.cluster.Member;
import akka.cluster.MemberStatus;
import akka.pattern.Patterns;
import akka.remote.RemoteTransportException;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The little that Millrace needs of Akka Cluster: who is alive, and asking them. Every message is bytes. */
final class Network implements AutoCloseable {
    /** How often a waiting thread looks at the members. */
    static final Duration GLANCE = Duration.ofMillis(100);

    private static final String SYSTEM = "millrace";
    private static final Duration LEAVING = Duration.ofSeconds(4);
    private static final Config DEFAULTS = ConfigFactory.parseString("""
            akka {
              actor.provider = cluster
              actor.allow-java-serialization = off
              daemonic = on
              jvm-exit-on-fatal-error = off
              log-dead-letters = off
              loglevel = ERROR
              stdout-loglevel = OFF
              loggers = [akka.event.slf4j.Slf4jLogger]
              logging-filter = akka.event.slf4j.Slf4jLoggingFilter
              logger-startup-timeout = 60s
              remote.artery.bind.bind-timeout = 30s
              cluster {
                jmx.enabled = off
                gossip-interval = 300ms
                leader-actions-interval = 300ms
                retry-unsuccessful-join-after = 2s
                seed-node-timeout = 1s
                failure-detector.acceptable-heartbeat-pause = 5s
                # The first node has the state, so its side of a split is the one that goes on.
                downing-provider-class = akka.cluster.sbr.SplitBrainResolverProvider
                split-brain-resolver {
                  active-strategy = keep-oldest
                  keep-oldest.down-if-alone = off
                  down-all-when-unstable = off
                }
              }
            }
            """)
            .withFallback(ConfigFactory.defaultReference(ActorSystem.class.getClassLoader()));

    private final ActorSystem system;
    private final Cluster cluster;
    private final Payloads payloads;
    private final Address first;
    private final Pauses pauses = new Pauses();

    Network(Map<String, Object> settings, @Nullable String seed) {
        try {
            system = ActorSystem.create(
                    SYSTEM,
                    ConfigFactory.parseMap(settings)
                            .withFallback(ofRole(seed == null, !List.of().equals(settings.get("akka.cluster.roles"))))
                            .withFallback(DEFAULTS),
                    ActorSystem.class.getClassLoader());
        } catch (RemoteTransportException e) {
            throw new ClusterException(e.getMessage() + "; is the port in use?");
        }
        cluster = Cluster.get(system);
        payloads = new Payloads(system);
        first = seed == null ? cluster.selfAddress() : AddressFromURIString.parse("akka://" + SYSTEM + "@" + seed);
        cluster.joinSeedNodes(List.of(first));
        system.scheduler().scheduleWithFixedDelay(GLANCE, GLANCE, pauses::hasJustWoken, system.dispatcher());
    }

    /** Akka's own hook would leave the cluster on SIGTERM while a trainer still needs it to finish its step and save. */
    private static Config ofRole(boolean isFirst, boolean isRank) {
        return ConfigFactory.parseMap(Map.of(
                "akka.jvm-shutdown-hooks",
                !isFirst && !isRank,
                "akka.cluster.split-brain-resolver.stable-after",
                isFirst ? "5s" : Pauses.LONGEST.toSeconds() + "s"));
    }

    static String nameOf(Member member) {
        return member.address().getHost().orElse("") + ":"
                + member.address().getPort().orElse(0);
    }

    Member self() {
        return cluster.selfMember();
    }

    /** Returns the members that are reachable and not on their way out. */
    List<Member> alive() {
        if (isEnded()) {
            return List.of();
        }
        ClusterEvent.CurrentClusterState state = cluster.state();
        return StreamSupport.stream(state.getMembers().spliterator(), false)
                .filter(member -> !state.getUnreachable().contains(member) || mayComeBack(member))
                .filter(member -> List.of(MemberStatus.joining(), MemberStatus.weaklyUp(), MemberStatus.up())
                        .contains(member.status()))
                .toList();
    }

    private boolean mayComeBack(Member silent) {
        return pauses.hasJustWoken() || (silent.address().equals(first) && pauses.isFrozen(first));
    }

    boolean isEnded() {
        return cluster.isTerminated();
    }

    /** Sends a message once. It may be lost, and the answer then times out. */
    CompletableFuture<byte[]> ask(Member member, String name, byte[] message, Duration timeout) {
        return Patterns.ask(system.actorSelection(member.address() + "/user/" + name), payloads.pack(message), timeout)
                .thenCompose(reply -> payloads.unpack((byte[]) reply))
                .toCompletableFuture();
    }

    /** Answers what is asked under a name. The handler must not block. */
    void answer(String name, Function<byte[], CompletionStage<byte[]>> handler) {
        system.actorOf(
                Props.create(
                        Answerer.class,
                        () -> new Answerer(packed ->
                                payloads.unpack(packed).thenCompose(handler).thenApply(payloads::pack))),
                name);
    }

    /** Tells the listener of each member that is removed from now on. It must not block. */
    void onRemoved(Consumer<Member> listener) {
        cluster.subscribe(
                system.actorOf(Props.create(RemovalListener.class, () -> new RemovalListener(listener))),
                ClusterEvent.MemberRemoved.class);
    }

    void awaitEnd() throws InterruptedException {
        for (boolean joined = false; !isEnded(); Thread.sleep(GLANCE.toMillis())) {
            boolean there = StreamSupport.stream(cluster.state().getMembers().spliterator(), false)
                    .anyMatch(member -> member.address().equals(first)
                            && (!cluster.state().getUnreachable().contains(member) || mayComeBack(member)));
            if (joined && !there) {
                return;
            }
            joined = there;
        }
    }

    @Override
    public void close() {
        var unused = system.terminate();
        // Leaving needs the others' agreement, which a dead one never gives.
        system.getWhenTerminated()
                .toCompletableFuture()
                .thenApply(terminated -> true)
                .completeOnTimeout(false, LEAVING.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private static final class Answerer extends AbstractActor {
        private final Function<byte[], CompletionStage<byte[]>> handler;

        Answerer(Function<byte[], CompletionStage<byte[]>> handler) {
            this.handler = handler;
        }

        @Override
        public Receive createReceive() {
            return receiveBuilder()
                    .match(byte[].class, message -> {
                        ActorRef asker = getSender();
                        var unused = handler.apply(message)
                                .whenComplete((reply, failure) -> asker.tell(
                                        failure == null ? reply : Payloads.failure(failure), ActorRef.noSender()));
                    })
                    .build();
        }
    }

    private static final class RemovalListener extends AbstractActor {
        private final Consumer<Member> listener;

        RemovalListener(Consumer<Member> listener) {
            this.listener = listener;
        }

        @Override
        public Receive createReceive() {
            return receiveBuilder()
                    .match(ClusterEvent.MemberRemoved.class, removed -> listener.accept(removed.member()))
                    .build();
        }
    }
}
