package dev.millrace.streams.internal.avro;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads Avro's binary encoding from one record after another, and believes no size that the record is too short for. */
public final class AvroInput {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    /** The last run of bytes is from {@link #from} up to {@link #at}. */
    byte[] bytes = {};

    int from;
    int at;

    private int end;
    private long items;

    @SuppressWarnings("ReferenceEquality") // Storing a reference costs more than comparing it.
    public void begin(byte[] record, int start, int limit) {
        if (bytes != record) {
            bytes = record;
        }
        at = start;
        end = limit;
        items = 0;
    }

    public int position() {
        return at;
    }

    /** Starts a record of a block at this byte. */
    public void rewind(int position) {
        begin(bytes, position, end);
    }

    public void finish() {
        if (at != end) {
            throw new DataException(
                    "bytes are left after the Avro record; it has another schema, or a registry's header");
        }
    }

    public long readLong() {
        long zigzag = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            if (at >= end) {
                throw cutShort();
            }
            byte next = bytes[at++];
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw otherSchema("a number of more than 64 bits");
    }

    int readInt() {
        long value = readLong();
        if (value != (int) value) {
            throw otherSchema("an int of more than 32 bits");
        }
        return (int) value;
    }

    boolean readBoolean() {
        run(1);
        if ((bytes[from] & ~1) != 0) {
            throw otherSchema("a boolean that is neither 0 nor 1");
        }
        return bytes[from] == 1;
    }

    float readFloat() {
        run(Float.BYTES);
        return Float.intBitsToFloat((int) INTS.get(bytes, from));
    }

    double readDouble() {
        run(Double.BYTES);
        return Double.longBitsToDouble(Bytes.word(bytes, from));
    }

    void run(long length) {
        if (length < 0 || length > end - at) {
            throw cutShort();
        }
        from = at;
        at += (int) length;
    }

    public byte[] readBytes(long length) {
        run(length);
        return Arrays.copyOfRange(bytes, from, at);
    }

    void string() {
        run(readLong());
        if (!Bytes.isUtf8(bytes, from, at)) {
            throw new DataException("a string is not UTF-8");
        }
    }

    public String readString() {
        string();
        return Bytes.text(bytes, from, at);
    }

    /** Returns the size of the next block of an array or map. A null takes no bytes, so a few can claim billions. */
    public long block() {
        long count = readLong();
        if (count < 0) {
            readLong();
        }
        long size = Math.abs(count);
        if (size < 0 || size > Limits.MAX_ITEMS - items) {
            throw new DataException("the arrays and maps have more than " + Limits.MAX_ITEMS + " items");
        }
        items += size;
        return size;
    }

    /** Reads the number of a union's branch, or of an enum's symbol. */
    int choice(int count) {
        long choice = readLong();
        if (choice < 0 || choice >= count) {
            throw otherSchema("the choice " + choice + " among " + count);
        }
        return (int) choice;
    }

    private static DataException cutShort() {
        return new DataException("the value ends before the Avro record does; it is cut short, or has another schema");
    }

    private static DataException otherSchema(String found) {
        return new DataException("the value has " + found + "; it has another schema");
    }
}
