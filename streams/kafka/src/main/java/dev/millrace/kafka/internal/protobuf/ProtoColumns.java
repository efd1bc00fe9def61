package dev.millrace.kafka.internal.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.WireFormat;
import dev.millrace.internal.Bytes;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the messages at one place straight into columns. Whatever is unusual is {@link Irregular}, and left to {@link ProtoMaps}. */
public final class ProtoColumns {
    private static final ColumnType NANOS = new ColumnType.Timestamp(TimeUnit.NANOSECONDS, ZoneOffset.UTC);

    /** Fields with higher numbers are looked up by a search. */
    private static final int LOW_NUMBERS = 256;

    /** Null for a wrapper, whose one field goes to the wrapper's own column. */
    private final @Nullable GrowingColumn struct;

    private final Field[] fields;
    private final @Nullable Field[] byNumber = new Field[LOW_NUMBERS];

    /** For each oneof, one more than the last row that had a field of it. */
    private final int[] chosen;

    private final int depth;

    /** The bytes that a stream reads, and where it starts in them. */
    private record Input(CodedInputStream in, byte[] bytes, int start) {}

    /** {@code used} names the only fields to decode, or is null. */
    public ProtoColumns(Descriptor type, GrowingColumn table, @Nullable Set<String> used) {
        this(type, table, used, 1);
    }

    private ProtoColumns(Descriptor type, GrowingColumn column, @Nullable Set<String> used, int depth) {
        if (depth > Limits.MAX_DEPTH) {
            throw new Irregular();
        }
        this.depth = depth;
        struct = depth > 1 && ProtoMaps.isWrapper(type) ? null : column;
        fields = type.getFields().stream()
                .filter(field ->
                        used == null || used.contains(field.getName()) || field.getRealContainingOneof() != null)
                .map(field -> new Field(
                        field,
                        struct == null
                                ? column
                                : used == null || used.contains(field.getName())
                                        ? column.field(field.getName())
                                        : new GrowingColumn(0)))
                .toArray(Field[]::new);
        Stream.of(fields).filter(field -> field.number < LOW_NUMBERS).forEach(field -> byNumber[field.number] = field);
        chosen = new int[type.getOneofs().size()];
    }

    public void add(byte[] bytes, int from, int to, int row) throws IOException {
        if (!add(new Input(CodedInputStream.newInstance(bytes, from, to - from), bytes, from), row) && from < to) {
            throw new Irregular();
        }
    }

    /** Reads up to the stream's limit, and returns whether any field was one of its own. */
    private boolean add(Input input, int row) throws IOException {
        CodedInputStream in = input.in;
        if (struct != null) {
            struct.addStruct(row);
        }
        int written = 0;
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            Field field = fieldOf(WireFormat.getTagFieldNumber(tag));
            if (field != null) {
                written += field.lastRow == row ? 0 : 1;
                field.add(input, WireFormat.getTagWireType(tag), row);
            } else if (!in.skipField(tag)) {
                throw new Irregular();
            }
        }
        for (int i = 0; written < fields.length && i < fields.length; i++) {
            if (fields[i].lastRow != row) {
                fields[i].addUnset(row);
            }
        }
        return written > 0;
    }

    private @Nullable Field fieldOf(int number) {
        return number < LOW_NUMBERS
                ? byNumber[number]
                : Stream.of(fields)
                        .filter(field -> field.number == number)
                        .findFirst()
                        .orElse(null);
    }

    private final class Field {
        final int number;
        int lastRow = -1;
        private final FieldDescriptor descriptor;
        private final FieldDescriptor.Type type;
        private final int wireType;
        private final boolean repeated;
        private final int oneof;
        private final GrowingColumn column;

        /** Where each value goes: the column, or its items. */
        private final GrowingColumn values;

        private final @Nullable Object unset;
        private @Nullable ProtoColumns nested;

        Field(FieldDescriptor descriptor, GrowingColumn column) {
            this.descriptor = descriptor;
            this.column = column;
            number = descriptor.getNumber();
            type = descriptor.getType();
            wireType = descriptor.getLiteType().getWireType();
            repeated = descriptor.isRepeated();
            oneof = descriptor.getRealContainingOneof() == null
                    ? -1
                    : descriptor.getRealContainingOneof().getIndex();
            values = repeated ? column.items() : column;
            unset = repeated || ProtoMaps.isMissingIfUnset(descriptor)
                    ? null
                    : ProtoMaps.plain(descriptor, descriptor.getDefaultValue());
        }

        void add(Input input, int written, int row) throws IOException {
            if (oneof >= 0) {
                if (chosen[oneof] == row + 1) {
                    throw new Irregular();
                }
                chosen[oneof] = row + 1;
            }
            if (repeated && lastRow != row) {
                column.addList(row);
            }
            lastRow = row;
            if (written == wireType) {
                addValue(input, repeated ? column.nextItem() : row);
            } else if (repeated && written == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                int outer = input.in.pushLimit(input.in.readRawVarint32());
                while (input.in.getBytesUntilLimit() > 0) {
                    addValue(input, column.nextItem());
                }
                input.in.popLimit(outer);
            } else {
                throw new Irregular();
            }
        }

        void addUnset(int row) {
            if (repeated) {
                column.addList(row);
            } else {
                values.addValue(row, unset);
            }
        }

        private void addValue(Input input, int row) throws IOException {
            CodedInputStream in = input.in;
            switch (type) {
                case DOUBLE -> values.addFloat(row, ColumnType.FLOAT64, in.readDouble());
                case FLOAT -> values.addFloat(row, ColumnType.FLOAT32, in.readFloat());
                case BOOL -> values.addWhole(row, ColumnType.BOOL, in.readBool() ? 1 : 0);
                case STRING -> addText(input, row);
                case BYTES -> values.addObject(row, in.readByteArray());
                case ENUM -> addConstant(descriptor.getEnumType().findValueByNumber(in.readEnum()), row);
                case MESSAGE -> addMessage(input, row);
                case GROUP -> throw new Irregular();
                default -> values.addWhole(row, ColumnType.INT64, whole(in));
            }
        }

        private long whole(CodedInputStream in) throws IOException {
            long value = switch (type) {
                case INT32 -> in.readInt32();
                case SINT32 -> in.readSInt32();
                case SFIXED32 -> in.readSFixed32();
                case UINT32 -> Integer.toUnsignedLong(in.readUInt32());
                case FIXED32 -> Integer.toUnsignedLong(in.readFixed32());
                case SINT64 -> in.readSInt64();
                case FIXED64, SFIXED64 -> in.readFixed64();
                default -> in.readInt64();
            };
            if (value < 0 && (type == FieldDescriptor.Type.UINT64 || type == FieldDescriptor.Type.FIXED64)) {
                throw new Irregular();
            }
            return value;
        }

        private void addText(Input input, int row) throws IOException {
            int length = input.in.readRawVarint32();
            int from = input.start + input.in.getTotalBytesRead();
            input.in.skipRawBytes(length);
            if (!Bytes.isUtf8(input.bytes, from, from + length)) {
                throw new Irregular();
            }
            values.addText(row, input.bytes, from, from + length);
        }

        private void addConstant(@Nullable EnumValueDescriptor constant, int row) {
            if (constant == null) {
                throw new Irregular();
            }
            values.addText(row, constant.getName());
        }

        private void addMessage(Input input, int row) throws IOException {
            Descriptor message = descriptor.getMessageType();
            int outer = input.in.pushLimit(input.in.readRawVarint32());
            if (message.getFullName().equals(ProtoMaps.TIMESTAMP)) {
                values.addWhole(row, NANOS, nanos(input.in));
            } else if (ProtoMaps.isObject(message)) {
                values.addObject(row, ProtoMaps.plain(DynamicMessage.parseFrom(message, input.in)));
            } else {
                nested = nested != null ? nested : new ProtoColumns(message, values, null, depth + 1);
                nested.add(input, row);
            }
            input.in.popLimit(outer);
        }
    }

    private static long nanos(CodedInputStream in) throws IOException {
        long seconds = 0;
        int nanos = 0;
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            switch (tag) {
                case 1 << 3 -> seconds = in.readInt64();
                case 2 << 3 -> nanos = in.readInt32();
                default -> throw new Irregular();
            }
        }
        return Math.addExact(Math.multiplyExact(seconds, 1_000_000_000), nanos);
    }
}
