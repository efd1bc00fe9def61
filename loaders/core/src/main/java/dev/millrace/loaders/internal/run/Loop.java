package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** An epoch as an iterator. Coming back for more is what acknowledges a batch. */
final class Loop<T> implements Iterator<T> {
    private final Lender<T> lender;
    private final boolean acknowledges;
    private @Nullable T next;

    Loop(Lender<T> lender, boolean acknowledges) {
        this.lender = lender;
        this.acknowledges = acknowledges;
    }

    @Override
    public boolean hasNext() {
        if (next == null) {
            lender.finishLent(acknowledges);
            try {
                next = lender.take();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("Interrupted while waiting for a batch");
            }
        }
        return next != null;
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException("The epoch has ended");
        }
        T batch = requireNonNull(next);
        next = null;
        return batch;
    }
}
