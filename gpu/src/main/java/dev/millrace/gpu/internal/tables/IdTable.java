package dev.millrace.gpu.internal.tables;

import dev.millrace.features.Encoding;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.internal.djl.Saving;
import dev.millrace.sampling.internal.Seeds;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An embedding table's contents, and how they learn. Reading never changes it, so a step that is tried and not taken leaves no trace.
 * Any number of threads may read while one learns.
 */
public final class IdTable implements AutoCloseable {
    /** Small enough that a new id changes little, and not 0, from which a product of two rows could never move. */
    private static final float FIRST_VALUES = 0.05f;

    private final EmbeddingOptions options;
    private final int width;
    /** After its values, a row has the sum of its mean squared gradients. */
    private final IdRows rows;
    /** How often each id that has no row yet has been seen. */
    private final IdRows waiting;

    private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    private long seed;
    private long steps;
    private boolean closed;

    public IdTable(EmbeddingOptions options, long seed) {
        this.options = options;
        this.seed = seed;
        width = options.width();
        long counting = options.memory() / 8;
        rows = new IdRows(width + 1, options.memory() - counting);
        waiting = new IdRows(1, counting);
    }

    int width() {
        return width;
    }

    public long size() {
        return holding(lock.readLock(), rows::size);
    }

    public long bytes() {
        return holding(lock.readLock(), () -> rows.bytes() + waiting.bytes());
    }

    /** Copies the ids' values end to end, leaving those of an id with no row as they are. Returns the rows' numbers. */
    public int[] gather(long[] ids, float[] values) {
        return holding(lock.readLock(), () -> {
            int[] found = rows.findAll(ids);
            for (int i = 0; i < found.length; i++) {
                if (found[i] != IdRows.ABSENT) {
                    rows.get(found[i], values, i * width, width);
                }
            }
            return found;
        });
    }

    /** Gives each id and its values, in an array that is used again. */
    public void forEach(ObjLongConsumer<float[]> action) {
        holding(lock.readLock(), () -> {
            float[] values = new float[width];
            for (int row = 0; row < rows.size(); row++) {
                rows.get(row, values, 0, width);
                action.accept(values, rows.id(row));
            }
            return this;
        });
    }

    /** Takes one step. {@code scale} turns the gradients of the mean loss into those of the sum, so that the batch size hardly matters. */
    void learn(List<Lookup> lookups, double scale) {
        holding(lock.writeLock(), () -> {
            steps++;
            float[] values = new float[width + 1];
            List<double[]> gradients = lookups.stream().map(Lookup::gradients).toList();
            // All the known rows first, since admitting an id may renumber them.
            for (int i = 0; i < lookups.size(); i++) {
                updateKnown(lookups.get(i), gradients.get(i), scale, values);
            }
            for (int i = 0; i < lookups.size(); i++) {
                admitNew(lookups.get(i), gradients.get(i), scale, values);
            }
            rows.keepToBudget();
            waiting.keepToBudget();
            long life = options.expireAfter();
            if (steps % Math.max(1, life / 8) == 0) {
                rows.forgetBefore(steps - life + 1);
                waiting.forgetBefore(steps - life + 1);
            }
            return this;
        });
    }

    private void updateKnown(Lookup lookup, double[] gradients, double scale, float[] values) {
        for (int i = 0; i < lookup.rows.length; i++) {
            if (lookup.rows[i] != IdRows.ABSENT) {
                rows.get(lookup.rows[i], values, 0, values.length);
                descend(lookup.rows[i], values, gradients, i * width, scale);
            }
        }
    }

    private void admitNew(Lookup lookup, double[] gradients, double scale, float[] values) {
        for (int i = 0; i < lookup.rows.length; i++) {
            long id = lookup.ids[i];
            if (lookup.rows[i] != IdRows.ABSENT || id == Encoding.NO_ID) {
                continue;
            }
            int row = rows.find(id);
            if (row != IdRows.ABSENT) {
                rows.get(row, values, 0, values.length);
                descend(row, values, gradients, i * width, scale);
            } else if (hasWaited(id, lookup.counts[i])) {
                initialize(id, values);
                descend(rows.add(id, steps), values, gradients, i * width, scale);
            }
        }
    }

    private boolean hasWaited(long id, int seen) {
        if (seen >= options.admitAfter()) {
            return true;
        }
        float[] count = {0};
        int row = waiting.find(id);
        if (row == IdRows.ABSENT) {
            row = waiting.add(id, steps);
        } else {
            waiting.get(row, count, 0, 1);
        }
        boolean admitted = count[0] + seen >= options.admitAfter();
        count[0] = admitted ? 0 : count[0] + seen;
        waiting.set(row, count);
        waiting.use(row, admitted ? 0 : steps); // One that has been admitted is the first to go.
        return admitted;
    }

    private void initialize(long id, float[] values) {
        SplittableRandom random = new SplittableRandom(Seeds.mix(seed, id));
        for (int i = 0; i < width; i++) {
            values[i] = FIRST_VALUES * (random.nextInt() / (float) Integer.MAX_VALUE);
        }
        values[width] = 1;
    }

    /** Adagrad, with one sum for the whole row. No value moves by more than the rate times the root of the width. */
    private void descend(int row, float[] values, double[] gradients, int at, double scale) {
        double squares = 0;
        for (int i = 0; i < width; i++) {
            squares += gradients[at + i] * gradients[at + i];
        }
        double sum = values[width] + squares * scale * scale / width;
        double rate = options.learningRate() * scale / Math.sqrt(sum);
        for (int i = 0; i < width; i++) {
            values[i] -= (float) (rate * gradients[at + i]);
        }
        values[width] = (float) Math.min(sum, Float.MAX_VALUE);
        rows.set(row, values);
        rows.use(row, steps);
    }

    public synchronized void write(DataOutputStream out, @Nullable Saving saving) throws IOException {
        Lock held = open(lock.readLock());
        try {
            out.writeLong(seed);
            out.writeLong(steps);
            rows.write(out, saving);
            waiting.write(out, saving);
        } finally {
            held.unlock();
        }
    }

    public void read(DataInputStream in) throws IOException {
        Lock held = open(lock.writeLock());
        try {
            seed = in.readLong();
            steps = in.readLong();
            rows.read(in);
            waiting.read(in);
        } finally {
            held.unlock();
        }
    }

    @Override
    public void close() {
        lock.writeLock().lock();
        try (rows;
                waiting) {
            closed = true;
        } finally {
            lock.writeLock().unlock();
        }
    }

    private <T> T holding(Lock which, Supplier<T> work) {
        Lock held = open(which);
        try {
            return work.get();
        } finally {
            held.unlock();
        }
    }

    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks it.
    private Lock open(Lock which) {
        which.lock();
        if (closed) {
            which.unlock();
            throw new IllegalStateException("This embedding table's model is closed");
        }
        return which;
    }
}
