package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.loaders.JournalStep;
import dev.millrace.loaders.internal.run.Delivery;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.streams.internal.chunks.Draw;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A step of the journal, and its bytes. */
public final class RecordedStep implements JournalStep {
    private static final int LONGEST_NUMBER = 10;
    private static final int PIECE_BYTES = 1024;

    private final long number;
    private final long epoch;
    final List<Delivery> deliveries;

    public RecordedStep(long number, long epoch, List<Delivery> deliveries) {
        this.number = number;
        this.epoch = epoch;
        this.deliveries = deliveries;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public long epoch() {
        return epoch;
    }

    @Override
    public List<Origins> batches() {
        return deliveries.stream()
                .map(Delivery::trained)
                .filter(rows -> !rows.isEmpty())
                .toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RecordedStep step
                && number == step.number
                && epoch == step.epoch
                && batches().equals(step.batches());
    }

    @Override
    public int hashCode() {
        return Objects.hash(number, epoch);
    }

    @Override
    public String toString() {
        return "Step " + number + " of epoch " + epoch + ": " + batches();
    }

    /** Each batch lists its splits with their lowest offsets, so that a row takes about four bytes. Any rejected rows follow the last batch. */
    byte[] encode() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        write(out, number, epoch, deliveries.size());
        for (Delivery delivery : deliveries) {
            Origins batch = delivery.inputs();
            Map<String, long[]> numberAndLowest = new LinkedHashMap<>();
            long[][] splits = new long[batch.size()][];
            for (int row = 0; row < batch.size(); row++) {
                String key = Draw.keyOf(batch.split(row));
                long[] split = numberAndLowest.get(key);
                if (split == null) {
                    split = new long[] {numberAndLowest.size(), Long.MAX_VALUE};
                    numberAndLowest.put(key, split);
                }
                split[1] = Math.min(split[1], batch.offset(row));
                splits[row] = split;
            }
            write(out, numberAndLowest.size(), batch.size());
            for (Map.Entry<String, long[]> split : numberAndLowest.entrySet()) {
                out.writeUTF(split.getKey());
                write(out, split.getValue()[1]);
            }
            writeRows(batch, splits, out);
        }
        for (int batch = 0; batch < deliveries.size(); batch++) {
            for (int row : deliveries.get(batch).rejected()) {
                write(out, batch, deliveries.get(batch).rowForRow() ? 1 : 0, row);
            }
        }
        return bytes.toByteArray();
    }

    /** Through an array, since a stream takes a lock for each byte. */
    private static void writeRows(Origins batch, long[][] splits, DataOutputStream out) throws IOException {
        byte[] piece = new byte[PIECE_BYTES];
        int at = 0;
        for (int row = 0; row < batch.size(); row++) {
            boolean parted = batch.parts(row) > 1;
            at = put(piece, put(piece, at, 2 * splits[row][0] + (parted ? 1 : 0)), batch.offset(row) - splits[row][1]);
            at = parted ? put(piece, put(piece, at, batch.part(row)), batch.parts(row)) : at;
            if (at > PIECE_BYTES - 4 * LONGEST_NUMBER || row == batch.size() - 1) {
                out.write(piece, 0, at);
                at = 0;
            }
        }
    }

    static RecordedStep decode(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        long number = read(in);
        long epoch = read(in);
        List<Delivery> batches = new ArrayList<>();
        for (long left = read(in); left > 0; left--) {
            Origin[] lowest = new Origin[(int) read(in)];
            long rows = read(in);
            for (int i = 0; i < lowest.length; i++) {
                String name = in.readUTF();
                lowest[i] = new Origin(Draw.ofKey(name, name + ", offset "), read(in));
            }
            List<Origin> origins = new ArrayList<>();
            while (origins.size() < rows) {
                long tag = read(in);
                Origin base = lowest[(int) (tag / 2)];
                long offset = base.offset() + read(in);
                origins.add(
                        tag % 2 == 0
                                ? new Origin(base.split(), offset)
                                : new Origin(base.split(), offset, (int) read(in), (int) read(in)));
            }
            batches.add(new Delivery(Origins.copyOf(origins), true, List.of()));
        }
        while (in.available() > 0) {
            int index = (int) read(in);
            Delivery batch = batches.get(index);
            batches.set(index, new Delivery(batch.inputs(), read(in) == 1, batch.rejected()).rejecting((int) read(in)));
        }
        return new RecordedStep(number, epoch, List.copyOf(batches));
    }

    /** Seven bits to a byte, lowest first. Returns where the number ends. */
    private static int put(byte[] bytes, int at, long value) {
        for (; value >>> 7 != 0; value >>>= 7) {
            bytes[at++] = (byte) (value | 0x80);
        }
        bytes[at] = (byte) value;
        return at + 1;
    }

    private static void write(DataOutputStream out, long... values) throws IOException {
        byte[] bytes = new byte[LONGEST_NUMBER];
        for (long value : values) {
            out.write(bytes, 0, put(bytes, 0, value));
        }
    }

    private static long read(DataInputStream in) throws IOException {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            int next = in.readUnsignedByte();
            value |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
        }
    }
}
