package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Origins;
import java.util.AbstractList;
import java.util.RandomAccess;

/** A dataset's indices, which are their own origins. */
public final class Indices extends AbstractList<Long> implements RandomAccess {
    private final Origins origins;

    public Indices(Origins origins) {
        this.origins = origins;
    }

    @Override
    public Long get(int row) {
        return origins.offset(row);
    }

    @Override
    public int size() {
        return origins.size();
    }
}
