package dev.millrace.rows.internal.collate;

import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.storage.BadValue;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** The plan for a {@link WithColumns}: that of its value, followed by that of its further columns. */
final class JoinedPlan extends RowPlan {
    private final RowPlan value;
    private final RowPlan more;

    private JoinedPlan(RowPlan value, RowPlan more) {
        super(value.fields.widen(more.fields));
        this.value = value;
        this.more = more;
    }

    static RowPlan of(WithColumns<?> row) {
        RowPlan value = RowPlan.inspect(keyed(row));
        RowPlan more = RowPlan.inspect(row.columns());
        if (value == null || more == null) {
            throw BadValue.notA("a record, or a map with string keys", row.value());
        }
        more.fields.names().stream().filter(value.fields::has).findFirst().ifPresent(name -> {
            throw new BadValue("the row has a column \"" + name + "\" already; give the added one another name");
        });
        return new JoinedPlan(value, more);
    }

    /** Returns the value in a form that has keys. */
    static Object keyed(WithColumns<?> row) {
        return Kind.of(row.value()).form() == Kind.Form.STRUCT
                ? row.value()
                : Collections.singletonMap(Collator.VALUE, row.value());
    }

    @Override
    boolean read(Object row, @Nullable Object[] values) {
        @Nullable Object[] added = new Object[more.fields.size()];
        if (!(row instanceof WithColumns<?> joined)
                || !value.read(keyed(joined), values)
                || !more.read(joined.columns(), added)) {
            return false;
        }
        System.arraycopy(added, 0, values, value.fields.size(), added.length);
        return true;
    }

    @Override
    String failedGuard(Object row) {
        return row instanceof WithColumns<?> joined && !value.read(keyed(joined), new Object[fields.size()])
                ? value.failedGuard(keyed(joined))
                : "the added columns";
    }
}
