"""Does a DAG fit, and is a cause hidden? The calls that are built on tests of independence."""
