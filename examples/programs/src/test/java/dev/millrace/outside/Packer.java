package dev.millrace.outside;

import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;

/** Joins documents of tokens into rows of one length. It pads a split's last row with zeros. */
public final class Packer implements StatefulStep<long[], long[]> {
    private final LongBuffer row;

    public Packer(int length) {
        row = LongBuffer.allocate(length);
    }

    @Override
    public void accept(long[] tokens, Emitter<long[]> out) {
        for (long token : tokens) {
            if (!row.put(token).hasRemaining()) {
                out.emit(row.clear().array().clone());
            }
        }
    }

    @Override
    public void finish(Emitter<long[]> out) {
        if (row.position() > 0) {
            accept(new long[row.remaining()], out);
        }
    }

    @Override
    public byte[] save() {
        ByteBuffer state = ByteBuffer.allocate(row.position() * Long.BYTES);
        state.asLongBuffer().put(row.array(), 0, row.position());
        return state.array();
    }

    @Override
    public void restore(byte[] state) {
        row.put(ByteBuffer.wrap(state).asLongBuffer());
    }
}
