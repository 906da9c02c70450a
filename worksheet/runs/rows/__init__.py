"""What is done to the rows once their columns have our names. Each step takes a table and gives one."""
