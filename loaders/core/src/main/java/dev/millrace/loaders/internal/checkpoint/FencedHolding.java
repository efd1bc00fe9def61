package dev.millrace.loaders.internal.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.Threads;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.spi.ConditionalStore;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The hold on a conditional store. Files go to new objects, and count once the next {@link StoreIndex} names them. A trainer takes over by
 * creating that index itself, after which no commit of the one before can succeed.
 */
final class FencedHolding implements Holding {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);
    static final String OBJECTS = "objects/";
    private static final Pattern TERM = Pattern.compile(OBJECTS + "(\\d{1,18})-.*");
    private static final Duration LINGERING = Duration.ofMinutes(2);
    private static final int BEATS_IN_LEASE = 5;
    private static final int LOOKS_IN_LEASE = 20;

    private final ConditionalStore store;

    /** The number of the index with which it took over. It is in the name of each object that it writes. */
    private final long term;

    private final Threads heart = new Threads("lease");
    private final Map<String, String> staged;

    /** To delete after the next commit. */
    private final List<String> replaced = new ArrayList<>();

    /** When each snapshot was replaced, which a server may still be downloading. */
    private final Map<String, Long> lingering = new HashMap<>();

    private volatile StoreIndex index;
    private volatile boolean lost;
    private long written;

    private FencedHolding(ConditionalStore store, StoreIndex index) {
        this.store = store;
        this.index = index;
        term = index.number();
        staged = new HashMap<>(index.objects());
    }

    /** With {@code waits}, it takes the store only once its holder has left, or has given no sign of life for its lease. */
    static FencedHolding take(ConditionalStore store, Duration lease, boolean waits) throws IOException {
        checkConditions(store);
        String holder = UUID.randomUUID().toString();
        while (true) {
            StoreIndex last = waits ? awaitSilence(store) : StoreIndex.latest(store);
            StoreIndex own = new StoreIndex(last.number() + 1, holder, lease, last.objects());
            if (own.commitTo(store)) {
                FencedHolding holding = new FencedHolding(store, own);
                holding.heart.newThread(holding::beat).start();
                holding.sweep();
                return holding;
            }
        }
    }

    private static void checkConditions(ConditionalStore store) throws IOException {
        String probe = "probe-" + UUID.randomUUID();
        store.create(probe, new byte[1]);
        boolean overwrites = store.create(probe, new byte[1]);
        store.delete(probe);
        if (overwrites) {
            throw new IllegalStateException(
                    store
                            + " ignores conditional writes, so it could not keep two trainers apart; use a server that honours If-None-Match");
        }
    }

    /** By this process's clock alone, so that those of other machines do not matter. */
    private static StoreIndex awaitSilence(ConditionalStore store) throws IOException {
        StoreIndex seen = StoreIndex.latest(store);
        if (!seen.lease().isZero()) {
            LOG.info("Standing by for {}", store);
        }
        for (long since = System.nanoTime();
                System.nanoTime() - since < seen.lease().toNanos(); ) {
            Standby.pause(seen.lease().dividedBy(LOOKS_IN_LEASE));
            try {
                if (StoreIndex.highest(store) != seen.number()) {
                    seen = StoreIndex.latest(store);
                    since = System.nanoTime();
                }
            } catch (IOException e) {
                LOG.warn("Cannot look at {}, and still standing by: {}", store, e.toString());
                since = System.nanoTime(); // The holder may be as cut off, and needs its lease to recover.
            }
        }
        return seen;
    }

    /** Deletes what earlier holders left. No later index can name that. */
    private void sweep() {
        try {
            for (String name : store.list()) {
                Matcher object = TERM.matcher(name);
                long number = object.matches() ? Long.parseLong(object.group(1)) : StoreIndex.numberOf(name);
                if (number > 0 && number < term && !staged.containsValue(name)) {
                    replaced.add(name);
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot look for what earlier trainers left in {}: {}", store, e.toString());
        }
    }

    private void beat() {
        try {
            while (!lost) {
                Standby.pause(index.lease().dividedBy(BEATS_IN_LEASE));
                try {
                    renew(index.lease());
                } catch (IOException e) {
                    LOG.warn("Cannot renew the lease on {}: {}", store, e.toString());
                }
            }
        } catch (IllegalStateException e) {
            LOG.debug("The lease on {} has ended", store, e); // Cancelled by closing, or lost, which check() reports.
        }
    }

    private synchronized void renew(Duration lease) throws IOException {
        advance(lease, index.objects());
    }

    private synchronized void advance(Duration lease, Map<String, String> objects) throws IOException {
        while (true) {
            check();
            long before = index.number();
            StoreIndex next = new StoreIndex(before + 1, index.holder(), lease, Map.copyOf(objects));
            boolean counts = next.commitTo(store);
            // An earlier attempt that seemed to fail may have taken the number.
            StoreIndex now = counts ? next : StoreIndex.latest(store);
            lost = !now.holder().equals(index.holder());
            check();
            index = now;
            if (now.number() > before) {
                discard(StoreIndex.nameOf(before));
            }
            if (counts) {
                return;
            }
        }
    }

    @Override
    public List<String> list() {
        return List.copyOf(staged.keySet());
    }

    @Override
    public InputStream read(String name) throws IOException {
        return store.read(requireNonNull(staged.get(name)));
    }

    @Override
    public void write(String name, InputStream content, long size) throws IOException {
        check();
        String object = OBJECTS + term + "-" + ++written + "-" + name.replace('/', '-');
        store.write(object, content, size);
        Optional.ofNullable(staged.put(name, object)).ifPresent(replaced::add);
    }

    @Override
    public void delete(String name) {
        Optional.ofNullable(staged.remove(name)).ifPresent(replaced::add);
    }

    @Override
    public void commit() throws IOException {
        if (!staged.equals(index.objects())) {
            advance(index.lease(), staged);
        }
        check();
        long now = System.nanoTime();
        replaced.removeIf(name -> (!name.contains(Mirror.SNAPSHOT)
                        || now - lingering.computeIfAbsent(name, unused -> now) > LINGERING.toNanos())
                && discard(name));
        lingering.keySet().retainAll(replaced);
    }

    /** What is left behind does no harm, and the next holder sweeps it up. */
    private boolean discard(String name) {
        try {
            store.delete(name);
            return true;
        } catch (IOException e) {
            LOG.debug("Cannot delete {} in {}", name, store, e);
            return false;
        }
    }

    @Override
    public void check() {
        if (lost) {
            throw Holding.takenOver(store);
        }
    }

    /** Lets a standby take over at once. */
    @Override
    public void close() {
        heart.close();
        boolean interrupted = Thread.interrupted();
        try {
            renew(Duration.ZERO);
        } catch (IOException | IllegalStateException e) {
            LOG.debug("Cannot give up the lease on {}", store, e);
        } finally {
            lost = true;
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
