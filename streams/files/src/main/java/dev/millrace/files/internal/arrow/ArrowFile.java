package dev.millrace.files.internal.arrow;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.DataException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Where the batches of an Arrow file or stream are. */
record ArrowFile(
        DataFile file,
        List<ArrowField> fields,
        List<Batch> batches,
        Map<Long, ArrowColumns.Dictionary> lastDictionaries) {
    private static final String MAGIC = "ARROW1";
    private static final int MOST_METADATA = 1 << 28;

    /** {@code dictionaries} has the places of the messages that make up each. {@code heldBytes} is what reading any of its rows takes, if it is compressed. */
    record Batch(
            long position, long firstRow, long rows, long bytes, long heldBytes, Map<Long, List<Long>> dictionaries) {}

    /** A message, and where its body starts. */
    record Located(long position, Message message, long body) {
        long end() {
            return Math.addExact(body, message.bodyLength());
        }

        RecordBatch rows() {
            return message.headerType() == MessageHeader.DictionaryBatch
                    ? dictionary().data()
                    : (RecordBatch) message.header(new RecordBatch());
        }

        DictionaryBatch dictionary() {
            return (DictionaryBatch) message.header(new DictionaryBatch());
        }
    }

    static ArrowFile of(DataFile file) throws IOException {
        String start = new String(file.start(MAGIC.length()), StandardCharsets.ISO_8859_1);
        if (start.startsWith("FEA1")) {
            throw new DataException("it is Feather version 1; save it again, as version 2");
        }
        try (BinaryInput in = new BinaryInput(file)) {
            List<Located> messages = new ArrayList<>();
            List<ArrowField> fields =
                    ArrowField.allOf(start.equals(MAGIC) ? byFooter(in, file, messages) : inStream(in, file, messages));
            return new ArrowFile(file, fields, batchesOf(messages, file), new ConcurrentHashMap<>());
        }
    }

    private static org.apache.arrow.flatbuf.Schema byFooter(BinaryInput in, DataFile file, List<Located> messages)
            throws IOException {
        long end = file.size() - Integer.BYTES - MAGIC.length();
        ByteBuffer tail = in.read(end, file.size() - end);
        int length = tail.getInt();
        if (!StandardCharsets.ISO_8859_1.decode(tail).toString().equals(MAGIC)) {
            throw new EOFException();
        }
        Footer footer = Footer.getRootAsFooter(in.read(end - length, length));
        for (int i = 0; i < footer.dictionariesLength(); i++) {
            messages.add(requireNonNull(messageAt(in, footer.dictionaries(i).offset())));
        }
        for (int i = 0; i < footer.recordBatchesLength(); i++) {
            messages.add(requireNonNull(messageAt(in, footer.recordBatches(i).offset())));
        }
        return footer.schema();
    }

    private static org.apache.arrow.flatbuf.Schema inStream(BinaryInput in, DataFile file, List<Located> messages)
            throws IOException {
        int mark = in.read(0, Integer.BYTES).getInt();
        Located first = mark == -1 || (mark > 0 && mark < file.size()) ? messageAt(in, 0) : null;
        if (first == null || first.message.headerType() != MessageHeader.Schema) {
            throw new DataException("it does not start as an Arrow file or stream does");
        }
        // A writer need not mark the end.
        long at = first.end();
        for (Located next; at < file.size() && (next = messageAt(in, at)) != null; at = next.end()) {
            messages.add(next);
        }
        if (file.size() - at > 2 * Integer.BYTES) {
            throw new DataException("it goes on after its end mark, so it is damaged or several streams in one file");
        }
        return (org.apache.arrow.flatbuf.Schema) first.message.header(new org.apache.arrow.flatbuf.Schema());
    }

    /** Returns null at the mark that ends a stream. The length follows a -1, except in the oldest files. */
    static @Nullable Located messageAt(BinaryInput in, long position) throws IOException {
        long at = position + (in.borrow(position, Integer.BYTES).getInt() == -1 ? Integer.BYTES : 0);
        int length = in.borrow(at, Integer.BYTES).getInt();
        if (length > MOST_METADATA) {
            throw new DataException("a message claims " + length + " bytes");
        }
        Located located = length == 0
                ? null
                : new Located(
                        position,
                        Message.getRootAsMessage(in.read(at + Integer.BYTES, length)),
                        at + Integer.BYTES + length);
        if (located != null && located.message.bodyLength() < 0) {
            throw new EOFException();
        }
        return located;
    }

    private static List<Batch> batchesOf(List<Located> messages, DataFile file) throws EOFException {
        List<Batch> batches = new ArrayList<>();
        Map<Long, List<Long>> dictionaries = Map.of();
        long rows = 0;
        for (Located each : messages) {
            RecordBatch batch = each.rows();
            if (each.end() > file.size() || batch.length() < 0) {
                throw new EOFException();
            }
            if (each.message.headerType() == MessageHeader.DictionaryBatch) {
                dictionaries = new HashMap<>(dictionaries);
                boolean adds = each.dictionary().isDelta();
                dictionaries.merge(
                        each.dictionary().id(),
                        List.of(each.position),
                        (before, more) -> adds
                                ? Stream.concat(before.stream(), more.stream()).toList()
                                : more);
            } else if (batch.length() > 0) {
                // A compressed batch is taken to unpack to four times its size.
                long bytes = each.message.bodyLength() * (batch.compression() == null ? 1 : 4);
                batches.add(new Batch(
                        each.position,
                        rows,
                        batch.length(),
                        bytes,
                        batch.compression() == null ? 0 : bytes,
                        dictionaries));
                rows = Math.addExact(rows, batch.length());
            }
        }
        return batches;
    }

    long rows() {
        return batches.stream().mapToLong(Batch::rows).sum();
    }
}
