package dev.millrace.kafka.internal.formats;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import java.io.EOFException;
import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** Avro's decoder over one record after another, which believes no size that the record is too short for. */
final class AvroInput {
    BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);

    /** The last run of bytes, from {@link #from} to {@link #to}. */
    byte[] bytes = {};

    int from;
    int to;
    private int end;
    private long items;

    void begin(byte[] record, int start, int limit) {
        decoder = DecoderFactory.get().binaryDecoder(record, start, limit - start, decoder);
        bytes = record;
        end = limit;
        items = 0;
    }

    void finish() throws IOException {
        if (!decoder.isEnd()) {
            throw new DataException(
                    "bytes are left after the Avro record; it has another schema, or a registry's header");
        }
    }

    void run(long length) throws IOException {
        int left = decoder.inputStream().available();
        if (length < 0 || length > left) {
            throw new EOFException();
        }
        from = end - left;
        to = from + (int) length;
        decoder.skipFixed((int) length);
    }

    void string() throws IOException {
        run(decoder.readLong());
        if (!Bytes.isUtf8(bytes, from, to)) {
            throw new DataException("a string is not UTF-8");
        }
    }

    String readString() throws IOException {
        string();
        return Bytes.text(bytes, from, to);
    }

    /** Returns the size of the next block of an array or map. A null takes no bytes, so a few can claim billions. */
    long block() throws IOException {
        long count = decoder.readLong();
        if (count < 0) {
            decoder.readLong();
        }
        long size = Math.abs(count);
        if (size < 0 || size > Limits.MAX_ITEMS - items) {
            throw new DataException("the arrays and maps have more than " + Limits.MAX_ITEMS + " items");
        }
        items += size;
        return size;
    }

    /** Reads the number of a union's branch, or of an enum's symbol. */
    int choice(int count) throws IOException {
        int choice = decoder.readInt();
        if (choice < 0 || choice >= count) {
            throw new DataException(
                    "the value has the choice " + choice + " among " + count + "; it has another schema");
        }
        return choice;
    }
}
