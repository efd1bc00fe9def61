package dev.millrace.kafka.internal.formats;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.WireFormat;
import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.internal.protobuf.ProtoColumns;
import dev.millrace.kafka.internal.protobuf.ProtoFiles;
import dev.millrace.kafka.internal.protobuf.ProtoMaps;
import dev.millrace.kafka.internal.protobuf.ProtoText;
import dev.millrace.kafka.internal.registry.Registered;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import dev.millrace.streams.internal.records.NoRow;
import dev.millrace.streams.internal.records.RecordReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Protobuf messages of one type, bare or behind a registry's header. No message starts with a zero byte, as that header does. */
public record ProtobufFormat(Descriptor type, @Nullable Envelope envelope) implements ValueSchema {
    public static ValueSchema ofClass(Class<?> generated, @Nullable Envelope envelope) {
        return new ProtobufFormat(ProtoFiles.typeOf(generated), envelope);
    }

    public static ValueSchema inDescriptorSet(Path file, String message, @Nullable Envelope envelope) {
        return new ProtobufFormat(ProtoFiles.typeIn(file, message), envelope);
    }

    /** Fields go by their numbers, so a message of an earlier version is simply read as the latest. */
    static ValueSchema of(Registered written, Registered latest, @Nullable Envelope envelope) {
        FileDescriptor file = ProtoText.parse(written.text(), written.references());
        FileDescriptor newest = ProtoText.parse(latest.text(), latest.references());
        return (table, used) -> new Messages(table, used, envelope, null, path -> {
            Descriptor own = ProtoFiles.typeAt(file, path);
            return ProtoFiles.typesIn(newest)
                    .filter(type -> type.getFullName().equals(own.getFullName()))
                    .filter(type -> written.version() <= latest.version()
                            || ProtoFiles.hasEveryFieldOf(type, own, new HashSet<>()))
                    .findFirst()
                    .orElse(own);
        });
    }

    @Override
    public RecordReader<Map<String, @Nullable Object>> readerInto(GrowingColumn table, @Nullable Set<String> used) {
        return new Messages(table, used, envelope, type, path -> {
            // A file of one's own may have fewer messages than the registry's.
            if (ProtoFiles.find(type.getFile(), path)
                    .filter(named -> !named.equals(type))
                    .isPresent()) {
                throw new DataException("its header names "
                        + ProtoFiles.typeAt(type.getFile(), path).getFullName() + ", and not " + type.getFullName());
            }
            return type;
        });
    }

    /** Reads values that start with the path of their type in its file, or with {@code given}, whole ones. */
    private static final class Messages implements RecordReader<Map<String, @Nullable Object>> {
        private static final List<Integer> FIRST = List.of(0);
        private static final List<Integer> BARE = List.of();

        private final GrowingColumn table;
        private final @Nullable Set<String> used;
        private final boolean ofChangeEvents;
        private final @Nullable Descriptor given;
        private final Function<List<Integer>, Descriptor> types;
        private final Map<Descriptor, Typed> byType = new HashMap<>();
        private @Nullable Typed last;
        private List<Integer> lastPath = BARE;

        // The row within the value that was last begun.
        private int start;
        private int end;

        /** {@code after} is the field that has the row, or 0 if the message is the row. */
        private record Typed(Descriptor row, ProtoColumns columns, int after) {}

        Messages(
                GrowingColumn table,
                @Nullable Set<String> used,
                @Nullable Envelope envelope,
                @Nullable Descriptor given,
                Function<List<Integer>, Descriptor> types) {
            this.table = table;
            this.used = used;
            this.given = given;
            this.types = types;
            ofChangeEvents = envelope == Envelope.DEBEZIUM;
        }

        @Override
        public void add(byte[] bytes, int from, int to, int row) {
            try {
                begin(bytes, from, to).columns.add(bytes, start, end, row);
            } catch (IOException e) {
                throw new Irregular();
            }
        }

        @Override
        public Map<String, @Nullable Object> read(byte[] bytes, int from, int to) {
            try {
                Descriptor row = begin(bytes, from, to).row;
                return ProtoMaps.read(row, bytes, start, end, used, given != null);
            } catch (IOException e) {
                throw new DataException(
                        "the value is no Protobuf message of its type, or is cut short: " + e.getMessage(), e);
            }
        }

        private Typed begin(byte[] bytes, int from, int to) throws IOException {
            boolean bare = given != null && !Framed.hasHeader(bytes, from, to);
            start = given == null || bare ? from : from + Framed.HEADER_BYTES;
            end = to;
            List<Integer> path = bare ? BARE : path(bytes);
            Typed typed = last != null && path.equals(lastPath)
                    ? last
                    : byType.computeIfAbsent(types.apply(path), this::typed);
            last = typed;
            lastPath = path;
            if (ofChangeEvents) {
                narrowTo(typed.after, bytes);
            }
            return typed;
        }

        /** It is a count and so many indices, or a lone 0 for the first type. */
        private List<Integer> path(byte[] bytes) throws IOException {
            if (start < end && bytes[start] == 0) {
                start++;
                return FIRST;
            }
            CodedInputStream in = CodedInputStream.newInstance(bytes, start, end - start);
            List<Integer> path = new ArrayList<>();
            for (int left = in.readSInt32(); left > 0 && path.size() <= Limits.MAX_DEPTH; left--) {
                path.add(in.readSInt32());
            }
            start += in.getTotalBytesRead();
            return path;
        }

        private Typed typed(Descriptor message) {
            FieldDescriptor after = ofChangeEvents ? message.findFieldByName(Unwrapping.AFTER) : null;
            if (ofChangeEvents && (after == null || after.getType() != FieldDescriptor.Type.MESSAGE)) {
                throw new DataException(Unwrapping.NO_CHANGE_EVENT);
            }
            Descriptor row = after == null ? message : after.getMessageType();
            return new Typed(row, new ProtoColumns(row, table, used), after == null ? 0 : after.getNumber());
        }

        private void narrowTo(int field, byte[] bytes) throws IOException {
            CodedInputStream in = CodedInputStream.newInstance(bytes, start, end - start);
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                if (WireFormat.getTagFieldNumber(tag) == field
                        && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                    int length = in.readRawVarint32();
                    in.skipRawBytes(length);
                    end = start + in.getTotalBytesRead();
                    start = end - length;
                    return;
                }
                in.skipField(tag);
            }
            throw new NoRow();
        }
    }
}
