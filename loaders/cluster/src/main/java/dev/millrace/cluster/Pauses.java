package dev.millrace.cluster;

import akka.actor.Address;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;

/** Tells a node that has paused, as in a long garbage collection, from one that is gone. */
final class Pauses {
    /** How long the others wait for a first node that is frozen, once they have noticed. */
    static final Duration LONGEST = Duration.ofSeconds(25);

    private static final Duration OWN_PAUSE = Duration.ofSeconds(3);
    private static final Duration CATCHING_UP = Duration.ofSeconds(5);
    private static final Duration BETWEEN_PROBES = Duration.ofSeconds(1);
    private static final int PROBE_MILLIS = 500;

    private long looked = System.nanoTime();
    private long woke = looked - CATCHING_UP.toNanos();
    private volatile long probed = looked - BETWEEN_PROBES.toNanos();
    private volatile boolean refused;

    /** After a pause of its own, all others seem to have been silent. It must be called often. */
    synchronized boolean hasJustWoken() {
        long now = System.nanoTime();
        woke = now - looked > OWN_PAUSE.toNanos() ? now : woke;
        looked = now;
        return now - woke < CATCHING_UP.toNanos();
    }

    /** The port of a frozen process stays open, and that of a dead one refuses. */
    boolean isFrozen(Address silent) {
        if (!refused && System.nanoTime() - probed >= BETWEEN_PROBES.toNanos()) {
            probed = System.nanoTime();
            try (Socket socket = new Socket()) {
                socket.connect(
                        new InetSocketAddress(
                                silent.getHost().orElseThrow(), silent.getPort().orElseThrow()),
                        PROBE_MILLIS);
            } catch (IOException e) {
                refused = !(e instanceof SocketTimeoutException);
            }
        }
        return !refused;
    }
}
