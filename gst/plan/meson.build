plan_sources = files('builder.c', 'edit.c', 'op.c', 'order.c', 'plan.c', 'table.c', 'transforms.c')
