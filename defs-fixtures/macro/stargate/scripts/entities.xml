<root>
	<Gate/>
</root>
